import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  connectionIn,
  hasCredentials,
} from '../../src/model/providers/messages-api/credentials.ts';
import { createMessagesModel } from '../../src/model/providers/messages-api/model.ts';
import { conversationOf } from './harness.ts';

function homeWith(files = {}) {
  const home = mkdtempSync(join(tmpdir(), 'partitur-home-'));
  const directory = join(home, '.config/anthropic');
  onTestFinished(() => rmSync(home, { recursive: true }));

  mkdirSync(join(directory, 'configs'), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  return home;
}

test.each([
  [{}, false],
  [{ ANTHROPIC_API_KEY: ' ' }, false],
  [{ ANTHROPIC_API_KEY: 'dummy' }, true],
  [{ ANTHROPIC_AUTH_TOKEN: 'dummy' }, true],
  [{ ANTHROPIC_FEDERATION_RULE_ID: 'rule' }, false],
  [{ ANTHROPIC_FEDERATION_RULE_ID: 'rule', ANTHROPIC_ORGANIZATION_ID: 'org' }, true],
])('an empty home with %j has credentials: %s', (env, expected) => {
  expect(hasCredentials({ HOME: homeWith(), ...env })).toBe(expected);
});

test('the default, active or named profile counts when its file exists', () => {
  const work = { 'configs/work.json': '{}' };

  expect(hasCredentials({ HOME: homeWith({ 'configs/default.json': '{}' }) })).toBe(true);
  expect(hasCredentials({ HOME: homeWith(work) })).toBe(false);
  expect(hasCredentials({ HOME: homeWith(work), ANTHROPIC_PROFILE: 'work' })).toBe(true);
  expect(hasCredentials({ HOME: homeWith({ ...work, active_config: 'work\r\n' }) })).toBe(true);
});

test('the configuration directory can be moved', () => {
  const config = join(homeWith({ 'configs/default.json': '{}' }), '.config');
  const HOME = homeWith();

  expect(hasCredentials({ HOME, XDG_CONFIG_HOME: config })).toBe(true);
  expect(hasCredentials({ HOME, ANTHROPIC_CONFIG_DIR: join(config, 'anthropic') })).toBe(true);
});

test("a given environment's endpoint gets its token, and never this process's key", async () => {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push([request.headers.authorization, request.headers['x-api-key']]);
    response.writeHead(500).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('ANTHROPIC_API_KEY', 'dummy-of-the-process');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });

  const connection = connectionIn({
    ANTHROPIC_AUTH_TOKEN: 'dummy-token',
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`,
  });
  await createMessagesModel({ ...connection, idleTimeoutMs: 30_000 }).call(
    { model: 'any', maxTokens: 16, conversation: conversationOf() },
    new AbortController().signal,
  );

  expect(seen).toEqual([['Bearer dummy-token', undefined]]);
});
