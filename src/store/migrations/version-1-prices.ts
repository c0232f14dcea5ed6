/** Version 1 stored no prices. Its runs were counted at these, and go on being so. */

function rates(input: number, cacheWrite: number, cacheRead: number, output: number) {
  return { input, cacheWrite, cacheRead, output };
}

const CLAUDE = { window: 1_000_000, maxOutput: 128_000, isClaude: true };

export const PRICED_IN_1 = {
  'claude-fable-5-2': { ...CLAUDE, price: rates(8, 10, 0.8, 40) },
  'claude-opus-5-6': { ...CLAUDE, price: rates(4, 5, 0.2, 20) },
  'claude-sonnet-5-6': { ...CLAUDE, price: rates(2, 2.5, 0.1, 10) },
  'claude-haiku-5-5': {
    ...CLAUDE,
    price: rates(0.1, 0.125, 0.01, 0.5),
    longPrompt: { above: 100_000, price: rates(0.5, 0.625, 0.05, 2.5) },
  },
};
