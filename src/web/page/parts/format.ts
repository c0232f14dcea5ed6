import stripAnsi from 'strip-ansi';
import { plain } from '../../../views/index.ts';

export { plain };

/** What a command printed, without the codes that it meant for a terminal. A redrawn line is a new one. */
export function output(text: string): string {
  return plain(stripAnsi(text).replace(/\r+\n?/g, '\n'));
}

const numbers = new Intl.NumberFormat('en');

export function number(value: number): string {
  return numbers.format(value);
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function money(usd: number | null, digits = 2): string {
  if (usd === null) return 'unknown';
  return `$${usd >= 100 ? number(Math.round(usd)) : usd.toFixed(digits)}`;
}

/** Running time, as 1:02:03 or 2:03.4. */
export function duration(ms: number, tenths = false): string {
  const hours = Math.floor(ms / 3_600_000);
  const rest = new Date(ms).toISOString().slice(14, tenths ? 21 : 19);
  return hours > 0 ? `${hours}:${rest}` : rest.replace(/^0/, '');
}
