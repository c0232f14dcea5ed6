import { expect, test } from 'vitest';
import { configSchema } from '../../src/project/config.ts';
import { parseDuration } from '../../src/project/duration.ts';
import { aboutSetting } from '../../src/project/flag-values.ts';
import { DEFAULT_SETTINGS, overlay } from '../../src/run/settings/settings.ts';
import { load } from './support.ts';

test('the defaults that the help and the manual name are those that a run starts with', () => {
  const named = Object.keys(configSchema.shape)
    .map((name) => [name, aboutSetting(name).byDefault])
    .filter(([, value]) => value !== undefined);
  // A run has no cap on turns until a program has its own sign-in.
  const { maxTurns: _, ...config } = configSchema.parse(Object.fromEntries(named));

  expect(named.length).toBeGreaterThan(10);
  expect(overlay(DEFAULT_SETTINGS, config)).toMatchObject(DEFAULT_SETTINGS);
});

test('a repository with none of the files has an empty project', async () => {
  expect(await load({})).toEqual({
    instructions: '',
    userRules: [],
    settingsFiles: [],
    hooks: [],
    roles: [],
    config: {},
    mcpServers: {},
    warnings: [],
  });
});

test('settings load with a BOM, CRLF and blank lines, and get no defaults', async () => {
  const text = '\uFEFF\r\n{\r\n"$schema": "x",\r\n\r\n"model": " m ", "timeout": "1h30m"}\r\n\r\n';

  const { config } = await load({ 'partitur.json': text });

  expect(config).toEqual({ $schema: 'x', model: 'm', timeout: '1h30m' });
});

test('cache prices follow from the input price, and parsing twice changes nothing', () => {
  const config = configSchema.parse({ prices: { local: { input: 10, output: 20 } } });

  expect(config.prices.local).toEqual({ input: 10, output: 20, cacheWrite: 12.5, cacheRead: 1 });
  expect(configSchema.parse(config)).toEqual(config);
});

test.each([
  ['{"team": "three"}', 'partitur.json: team: must be a number, not text'],
  ['{"budgte": 5}', 'partitur.json: has no field "budgte". Check its spelling'],
  ['{"budget": -1}', 'partitur.json: budget: must be more than 0'],
  ['{"team": 1.5}', 'partitur.json: team: must be a whole number'],
  ['{"deny": "Bash"}', 'partitur.json: deny: must be a list, not text'],
  ['{"sandbox": "on"}', 'partitur.json: sandbox: must be "auto" or "off"'],
  ['{"prices": {" ": {}}}', 'must not be blank'],
  ['{"check": " "}', 'partitur.json: check: must not be blank'],
  ['{"timeout": 90}', 'partitur.json: timeout: expected a duration with units'],
  ['{"prices": {"m": {"input": 1}}}', 'partitur.json: prices.m.output:'],
  ['{\n"team": 1,\n}', /partitur.json is not valid JSON: .* line 3/],
  [Buffer.from('{}', 'utf16le'), 'partitur.json is not UTF-8 text'],
  [' '.repeat(2 ** 20 + 1), 'partitur.json is larger than 1 MiB'],
])('wrong settings are refused with file, field and cause (%#)', async (text, message) => {
  await expect(load({ 'partitur.json': text })).rejects.toThrow(message);
});

test('a duration is the sum of its parts', () => {
  const texts = ['90s', '6h', '1h30m', '1h 30m', '1.5s', '250ms', '2d', '0s'];

  expect(texts.map(parseDuration)).toEqual([90e3, 216e5, 54e5, 54e5, 1500, 250, 1728e5, 0]);
});

test.each(['', '90', '-1s', '1h30', '1w', '25d'])('"%s" is not a duration', (text) => {
  expect(() => parseDuration(text)).toThrow('is not a duration with units');
});
