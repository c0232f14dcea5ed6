import { expect, test } from 'vitest';
import { DEFAULT_LEAD_MODEL, DEFAULT_MODEL, traitsOf } from '../machines/shared/prices.ts';

test('the default models have a price', () => {
  expect(traitsOf(DEFAULT_MODEL).price).toMatchObject({ input: 2, output: 10 });
  expect(traitsOf(DEFAULT_LEAD_MODEL).price).toMatchObject({ input: 4, output: 20 });
});

test.each(['local-model', 'constructor'])('guarantee 18: %s has no price, not a zero one', (id) => {
  expect(traitsOf(id)).toEqual({ price: null, window: 200_000, maxOutput: 32_000 });
});

test('a configured price replaces the listed ones and keeps the limits', () => {
  const price = { input: 1, cacheWrite: 1, cacheRead: 1, output: 1 };
  const id = 'claude-haiku-5-5';

  expect(traitsOf(id).longPrompt.above).toBe(100_000);
  expect(traitsOf(id, { [id]: price })).toEqual({ price, window: 1_000_000, maxOutput: 128_000 });
});
