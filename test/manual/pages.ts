import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

export const ROOT = join(import.meta.dirname, '../..');

const LISTING = /^(?:<!-- run by (\S+) -->\n+)? *(`{3,}|~{3,})(\S*) ?(.*)\n([\s\S]*?)^ *\2$/gm;

/** A line of a run's progress log, with the indented lines that go on from it. */
export const PROGRESS = /^\d\d:\d\d:\d\d .*\n(?: {9}.*\n)*/gm;

/** What differs from one run to the next, or with the length of a prompt. */
const VARYING = {
  TIME: /\d\d:\d\d:\d\d|\b\d+(\.\d+)? ?m?s\b/g,
  RUN: /\b[a-z0-9]{8}-[a-z0-9]{4}\b|\bsample-\w{6}\b/g,
  HASH: /\b[0-9a-f]{7,40}\b/g,
  COST: /(?<!of )\$\d+\.\d+/g,
  AMOUNT: /[\d,.]+( tokens| states| transitions| [MGT]iB|%)/g,
  VERSION: /\bv?\d+\.\d+\.\d+\b/g,
  SPINNER: /[\u2800-\u28ff]/g,
  TEAMMATE: /\b(alice|bob|carol|worker-\d+)\b/g,
  ' ': / +/g,
};

/** Teammates work side by side, so the progress log is compared as a set of lines. */
function comparable(output: string): string {
  const steady = (text) =>
    Object.entries(VARYING).reduce((all, [name, pattern]) => all.replace(pattern, name), text);
  const log = new Set(output.match(PROGRESS)?.map(steady));

  return [...log].sort().join('') + steady(output.replace(PROGRESS, ''));
}

export function listingsOf(page: string) {
  return [...readFileSync(join(ROOT, page), 'utf8').matchAll(LISTING)].map(
    ([, runBy, , language, file, text]) => ({ runBy, language, file, text }),
  );
}

/**
 * Fails unless each listing of a page shows its real text. With PARTITUR_TEST_UPDATE=1 it rewrites
 * them instead: all at once, so that their ids agree. It never changes an exit code, so that a
 * command which has broken cannot slip into the page.
 */
export function expectShown(page: string, listings: { text: string; real: string }[]): void {
  const [shown, real] = ['text', 'real'].map((side) =>
    listings.map((listing) => comparable(listing[side])).join('\n'),
  );
  const codes = (text) => String(text.match(/^\$ |^\[exit code \d+\]$/gm));

  if (shown === real || !process.env.PARTITUR_TEST_UPDATE || codes(shown) !== codes(real)) {
    expect(real, `${page} is out of date. PARTITUR_TEST_UPDATE=1 rewrites it`).toBe(shown);
    return;
  }

  let [done, rest] = ['', readFileSync(join(ROOT, page), 'utf8')];
  for (const { text, real } of listings) {
    const start = rest.indexOf(`\n${text}\`\`\``) + 1;
    done += rest.slice(0, start) + real;
    rest = rest.slice(start + text.length);
  }
  writeFileSync(join(ROOT, page), done + rest);
}
