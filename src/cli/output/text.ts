import { styleText } from 'node:util';
import { plain } from '../../index.ts';

export { plain };

export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** JSON escapes only the control characters below the space, and a terminal obeys others too. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Only a terminal gets the bell, so that no log or pipe does. */
export function ringBell(): void {
  [process.stderr, process.stdout].find(({ isTTY }) => isTTY)?.write('\u0007');
}

export type Colour = 'green' | 'red' | 'yellow' | 'cyan' | 'dim' | 'bold';

export function hasColours(): boolean {
  return process.stdout.isTTY && process.stdout.hasColors();
}

export function paint(colour: Colour, text: string): string {
  return hasColours() ? styleText(colour, text) : text;
}

export function money(usd: number | null): string {
  return usd === null ? 'unknown' : `$${usd.toFixed(2)}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function indent(text: string, by = '  '): string {
  return text.replace(/^/gm, by);
}

/** Columns padded to their widest cell. The first row is the heading. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map(plain));
  const widths = cells.reduce<number[]>(
    (widest, row) => row.map((cell, column) => Math.max(cell.length, widest[column] ?? 0)),
    [],
  );

  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .map((line, position) => (position === 0 ? paint('dim', line) : line))
    .join('\n');
}
