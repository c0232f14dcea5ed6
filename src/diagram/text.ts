/** The build has no font to measure, so text is set in Helvetica's metrics, which Arial shares. */

export const FONTS = {
  name: { size: 14, bold: true },
  event: { size: 10.5, bold: true },
  guard: { size: 11, bold: false },
  note: { size: 11, bold: false },
};

export const LINE_HEIGHT = 14;

export interface Span {
  text: string;
  font: keyof typeof FONTS;
}

export type Line = Span[];

/** Characters by width, in ems. Each is rounded up to its group. */
const WIDTHS: [string, number][] = [
  ["ijl'", 0.23],
  [' \u00a0ftI.,:;/[]', 0.28],
  ['r()-', 0.34],
  ['cksvxyzJ', 0.5],
  ['FTZ', 0.62],
  ['ABEKPSVXY', 0.67],
  ['CDHNRUw', 0.73],
  ['GOQ', 0.78],
  ['Mm', 0.84],
  ['W', 0.95],
];

const USUAL_WIDTH = 0.56;
const BOLD_EXTRA = 0.05;

export function widthOf(line: Line): number {
  let width = 0;

  for (const { text, font } of line) {
    const { size, bold } = FONTS[font];
    for (const character of text) {
      const ems = WIDTHS.find(([group]) => group.includes(character))?.[1] ?? USUAL_WIDTH;
      width += size * (ems + (bold ? BOLD_EXTRA : 0));
    }
  }
  return Math.ceil(width);
}

/** Fills lines with whole spans, a space between each two. */
export function wrap(spans: Span[], width: number): Line[] {
  const lines: Line[] = [];

  for (const span of spans) {
    const line = lines.at(-1);
    const spaced = { ...span, text: ` ${span.text}` };

    if (line && widthOf([...line, spaced]) <= width) line.push(spaced);
    else lines.push([span]);
  }
  return lines;
}
