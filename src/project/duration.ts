import { UsageError } from '../../machines/shared/errors.ts';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A timer set further ahead than about 24.8 days fires at once. */
const LONGEST_MS = 24 * 86_400_000;

export const DURATION_PATTERN = /^(?:\d+(?:\.\d+)?(?:ms|s|m|h|d) ?)+$/;
export const DURATION_HINT = 'a duration with units, such as "90s", "6h" or "1h30m", up to "24d"';

export function isDuration(text: string): boolean {
  return DURATION_PATTERN.test(text) && sumOfParts(text) <= LONGEST_MS;
}

/** The milliseconds in a text such as "90s" or "1h30m". */
export function parseDuration(text: string): number {
  if (!isDuration(text)) throw new UsageError(`${JSON.stringify(text)} is not ${DURATION_HINT}.`);
  return Math.round(sumOfParts(text));
}

export function sumOfParts(text: string): number {
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
  }
  return total;
}
