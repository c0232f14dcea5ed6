import type { Tests } from '../../../machines/shared/work.ts';

/** What one runner's lines say. */
export interface Reading extends Tests {
  stoppedEarly?: boolean;
  /** The indexes of lines that belong to a pass, where a line alone does not show that. */
  passLines?: number[];
}

/** Adds up the number that the pattern captures, over all the lines that it matches. */
export function total(lines: string[], pattern: RegExp): number {
  return lines.reduce((sum, line) => sum + Number(pattern.exec(line)?.[1] ?? 0), 0);
}
