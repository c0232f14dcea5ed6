import type { ModelTraits, Price } from './model.ts';

export const DEFAULT_MODEL = 'claude-sonnet-5-6';
export const DEFAULT_LEAD_MODEL = 'claude-opus-5-6';

const LIMITS = { window: 1_000_000, maxOutput: 128_000, isClaude: true };
const UNKNOWN: ModelTraits = { price: null, window: 200_000, maxOutput: 32_000 };

/** Cache writes are priced for the five-minute lifetime, the only one that requests ask for. */
const KNOWN = new Map<string, ModelTraits>([
  [
    'claude-fable-5-2',
    // Its cache-read price is unconfirmed. A tenth of input is the most that any model here charges.
    { ...LIMITS, price: { input: 8, cacheWrite: 10, cacheRead: 0.8, output: 40 } },
  ],
  [
    'claude-opus-5-6',
    { ...LIMITS, price: { input: 4, cacheWrite: 5, cacheRead: 0.2, output: 20 } },
  ],
  [
    'claude-sonnet-5-6',
    { ...LIMITS, price: { input: 2, cacheWrite: 2.5, cacheRead: 0.1, output: 10 } },
  ],
  [
    'claude-haiku-5-5',
    {
      ...LIMITS,
      price: { input: 0.1, cacheWrite: 0.125, cacheRead: 0.01, output: 0.5 },
      longPrompt: {
        above: 100_000,
        price: { input: 0.5, cacheWrite: 0.625, cacheRead: 0.05, output: 2.5 },
      },
    },
  ],
]);

/** A configured price replaces the listed one, for prompts of any length. */
export function traitsOf(model: string, configured: Record<string, Price> = {}): ModelTraits {
  const traits = KNOWN.get(model) ?? UNKNOWN;
  const price = Object.hasOwn(configured, model) ? configured[model] : undefined;

  return price ? { ...traits, price, longPrompt: undefined } : traits;
}
