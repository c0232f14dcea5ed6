import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { type Colour, paint, plain } from '../output/text.ts';

/** Fitting text to the screen. Whatever comes out of here takes exactly the rows that it seems to. */

const graphemes = new Intl.Segmenter();

export function charactersOf(text: string): string[] {
  return Array.from(graphemes.segment(text), ({ segment }) => segment);
}

/** Safe for the terminal, and without tabs, whose width depends on where they land. */
export function printable(text: string): string {
  return plain(text).replaceAll('\t', '  ');
}

/** Rows of at most `width` columns. Nothing is dropped but the space at which a row breaks. */
export function wrap(text: string, width: number): string[] {
  return text.split('\n').flatMap((line) =>
    wrapAnsi(line, Math.max(width, 1), { hard: true, trim: false })
      .split('\n')
      .map((row, position) => (position === 0 ? row : row.replace(/^ (?=\S)/, ''))),
  );
}

/** Wraps `text` beside a label, so that none of its rows can pass for one with a label. */
export function hang(label: string, text: string, width: number, colour?: Colour): string[] {
  const margin = stringWidth(label);
  return wrap(text, width - margin).map(
    (row, position) =>
      (position === 0 ? label : ' '.repeat(margin)) + (colour ? paint(colour, row) : row),
  );
}

export function labelled(facts: [label: string, text: string][], width: number): string[] {
  return facts.flatMap(([label, text]) =>
    hang(`  ${paint('dim', label.padEnd(10))}`, printable(text), width),
  );
}

/** Outside text on one row of at most `width` columns. */
export function shorten(text: string, width: number): string {
  const line = plain(text.slice(0, width * 4).toWellFormed()).replace(/\s+/g, ' ');
  if (stringWidth(line) <= width) return line;

  let kept = '';
  let used = 0;
  for (const character of charactersOf(line)) {
    used += stringWidth(character);
    if (used >= width) break;
    kept += character;
  }
  return width > 0 ? `${kept}…` : '';
}

/** Outside text in a column of exactly `width`. */
export function cell(text: string, width: number): string {
  const line = shorten(text, width);
  return line + ' '.repeat(Math.max(0, width - stringWidth(line)));
}

/** The runtime words its advice for a shell. Here the same steps are slash commands. */
export function forThisView(advice: string): string {
  return advice
    .replace(/`partitur continue --run [\w-]+`/g, '`/sync`')
    .replace(/`partitur (?=resume|approve|deny|diff`|land|pr`)/g, '`/');
}
