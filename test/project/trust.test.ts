import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  isTrusted,
  sensitiveParts,
  trust,
  withoutSensitiveParts,
} from '../../src/project/trust.ts';
import { scratch } from '../store/support.ts';

const REPOSITORY = '/projects/app/.git';
const projectOf = (config, mcpServers = {}) => ({
  instructions: '',
  roles: [],
  settingsFiles: [],
  hooks: [],
  config,
  mcpServers,
});

test.each([
  { check: 'make' },
  { setup: 'make' },
  { allow: ['Bash'] },
  { sandbox: 'off' },
  { team: 9 },
  { budget: 999 },
  { maxTokens: 9 },
  { prices: { m: { input: 0, output: 0 } } },
])('%j needs trust, and is dropped without it', (sensitive) => {
  const project = projectOf({ ...sensitive, deny: ['Bash(rm *)'] });

  expect(isTrusted(scratch(), REPOSITORY, project)).toBe(false);
  expect(withoutSensitiveParts(project).config).toEqual({ deny: ['Bash(rm *)'] });
});

test('settings that run and widen nothing need no trust', () => {
  const project = projectOf({ deny: ['Bash'], sandbox: 'auto', model: 'opus' });

  expect(isTrusted(scratch(), REPOSITORY, project)).toBe(true);
});

test('the user is shown all of a command and a server, with nothing hidden', () => {
  const project = projectOf(
    { check: 'a\r\x1b[2K\u202eb' },
    { db: { command: 'x', env: { A: 'b' } } },
  );

  expect(sensitiveParts(project)).toEqual([
    'partitur.json check: "a\\r\\u001b[2K\\u{202e}b"',
    '.mcp.json "db": {"command":"x","env":{"A":"b"}}',
  ]);
  expect(withoutSensitiveParts(project).mcpServers).toEqual({});
});

test('trust holds for that content in that repository, and for nothing wider', () => {
  const home = scratch();
  const config = { check: 'make', allow: ['Bash'], deny: ['Bash(rm *)'] };
  const holdsFor = (...parts) => isTrusted(home, REPOSITORY, projectOf(...parts));

  trust(home, REPOSITORY, projectOf(config));
  trust(home, REPOSITORY, projectOf({ check: 'on another branch' }));

  expect(holdsFor({ model: 'opus', ...config })).toBe(true);
  expect(holdsFor({ ...config, check: 'make all' })).toBe(false);
  expect(holdsFor({ ...config, deny: [] })).toBe(false);
  expect(holdsFor(config, { db: { command: 'x' } })).toBe(false);
  expect(isTrusted(home, '/elsewhere/app/.git', projectOf(config))).toBe(false);
});

test('a damaged record trusts nothing, and can be replaced', () => {
  const home = scratch();
  const project = projectOf({ check: 'make' });
  trust(home, REPOSITORY, project);

  writeFileSync(join(home, 'trust', readdirSync(join(home, 'trust'))[0]), '{');
  expect(isTrusted(home, REPOSITORY, project)).toBe(false);

  trust(home, REPOSITORY, project);
  expect(isTrusted(home, REPOSITORY, project)).toBe(true);
});
