import { expect, test } from 'vitest';
import { NO_USAGE, priceOf } from '../../machines/shared/model.ts';
import { DEFAULT_LEAD_MODEL, DEFAULT_MODEL, traitsOf } from '../../machines/shared/prices.ts';
import { successorOfRetired } from '../../src/catalogue.ts';
import { ollamaUrl } from '../../src/model/providers/hosted.ts';
import { configSchema } from '../../src/project/config.ts';
import { withCatalogue } from '../../src/run/settings/models.ts';
import { DEFAULT_SETTINGS, overlay } from '../../src/run/settings/settings.ts';

async function traitsFor(model: string, prices = {}, base = DEFAULT_SETTINGS) {
  const settings = await withCatalogue(overlay(base, configSchema.parse({ model, prices })));
  return traitsOf(settings.model, settings);
}

test.each([
  [DEFAULT_MODEL, { price: { input: 2, output: 10 }, isClaude: true, showsThinking: true }],
  [DEFAULT_LEAD_MODEL, { price: { input: 4, output: 20 }, window: 1_000_000, sees: true }],
  ['Fable', { price: { input: 8, cacheRead: 0.2 } }],
  ['opus[1m]', { efforts: ['low', 'medium', 'high', 'xhigh', 'max'] }],
  ['claude-sonnet-4-6', { efforts: ['low', 'medium', 'high', 'max'] }],
  ['claude-haiku-4-5', { efforts: [], maxOutput: 64_000 }],
  ['haiku', { longPrompt: { above: 100_000, price: { output: 2.5 } } }],
  // The limiter reserves for a prompt at the price of a cache write, which OpenAI does not list.
  ['OpenAI:gpt-5.4', { price: { input: 2.5, cacheWrite: 2.5 }, longPrompt: { above: 272_000 } }],
  ['bedrock:eu.anthropic.claude-sonnet-5-5', { price: { input: 2.2 }, isClaude: true }],
  ['vertex:claude-haiku-4-5@20251001', { price: { input: 1 } }],
  ['ollama:qwen3:8b', { price: NO_USAGE }],
])('the catalogue knows %s', async (model, traits) => {
  expect(await traitsFor(model)).toMatchObject(traits);
});

test.each(['local-model', 'constructor', 'openai:toString', 'openrouter:openrouter/auto'])(
  'guarantee 18: %s has no price, not a zero one',
  async (model) => expect((await traitsFor(model)).price).toBeNull(),
);

test('an entry of "prices" replaces the price, the limits or both', async () => {
  const long = { ...NO_USAGE, input: 1e6 };
  const priced = await traitsFor('haiku', { haiku: { input: 1, output: 1 } });
  const limited = await traitsFor('haiku', { haiku: { maxOutput: 99 } });

  expect([priceOf(long, priced), priced.maxOutput]).toEqual([1, 128_000]);
  expect([priceOf(long, limited), limited.maxOutput]).toEqual([0.5, 99]);
  expect(await traitsFor('x', { x: { window: 8192 } })).toMatchObject({
    price: null,
    window: 8192,
  });
  for (const entry of [{}, { input: 1, window: 9 }, { cacheRead: 1, window: 9 }, { window: 0 }]) {
    expect(configSchema.safeParse({ prices: { x: entry } }).success).toBe(false);
  }
});

test('a stored run keeps its prices under a newer catalogue', async () => {
  const price = { input: 7, cacheWrite: 7, cacheRead: 7, output: 7 };
  const catalogue = { 'claude-haiku-5-5': { price, window: 1, maxOutput: 1 } };
  const traits = await traitsFor('haiku', {}, { ...DEFAULT_SETTINGS, catalogue });

  expect(priceOf({ ...NO_USAGE, input: 1e6 }, traits)).toBe(7);
  expect(traits.showsThinking).toBe(true);
});

test('an id is retired if it is older than all of its family', () => {
  const retired = ['claude-sonnet-4-20250514', 'claude-3-5-haiku-latest', 'claude-opus-4-1'];
  const others = ['claude-sonnet-9', 'claude-mythos-5', 'claude-opus-4-9', 'my-sonnet-3', 'claude'];

  expect(retired.map(successorOfRetired)).toEqual([
    DEFAULT_MODEL,
    'claude-haiku-5-5',
    DEFAULT_LEAD_MODEL,
  ]);
  expect(others.filter(successorOfRetired)).toEqual([]);
});

test.each([
  [undefined, 'http://127.0.0.1:11434'],
  ['0.0.0.0', 'http://127.0.0.1:11434'],
  [':8080', 'http://127.0.0.1:8080'],
  ['[::1]', 'http://[::1]:11434'],
  ['https://models.example/ollama', 'https://models.example/ollama'],
])('OLLAMA_HOST=%s means %s', (host, url) => expect(ollamaUrl(host)).toBe(url));
