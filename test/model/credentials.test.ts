import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hasCredentials } from '../../src/model/credentials.ts';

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
