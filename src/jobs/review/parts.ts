import type { FilePatch } from '../../workspace/git/reviewable.ts';
import type { Share } from '../job.ts';

/** A diff in parts that each fit one assignment. Every line of it is in one of them. */

export interface Part {
  diff: string;
  shares: Share[];
}

/** About 20,000 tokens, which leaves most of a context for the code around the change. */
export const PART_CHARACTERS = 80_000;

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

export function isChangedLine(line: string): boolean {
  return line.startsWith('+') || line.startsWith('-');
}

/** A line that is too long for a part goes on in the next. */
function slicesOf(line: string, limit: number): string[] {
  if (line.length <= limit) return [line];

  // No character is split, and one can count as two.
  return line.match(new RegExp(`.{1,${limit >> 1}}`, 'gsu')) ?? [];
}

/** One file's patch in pieces. Each has the file's header, and says at which line it goes on. */
function piecesOf({ file, header, hunks }: FilePatch, limit: number) {
  let piece = { file, diff: header, lines: 0 };
  const pieces = [piece];
  const next = { before: 0, after: 0 };

  for (const line of hunks.split(/(?<=\n)/)) {
    for (const [position, slice] of slicesOf(line, limit).entries()) {
      if (piece.diff.length + slice.length > limit && piece.diff !== header) {
        const note = position > 0 ? ' (inside a long line)' : '';
        const place = HUNK.test(line) ? '' : `@@ -${next.before} +${next.after} @@${note}\n`;
        piece = { file, diff: header + place, lines: 0 };
        pieces.push(piece);
      }
      piece.diff += slice;
    }

    const [, before, after] = HUNK.exec(line) ?? [];
    if (before) Object.assign(next, { before: Number(before), after: Number(after) });
    if (/^[ -]/.test(line)) next.before += 1;
    if (/^[ +]/.test(line)) next.after += 1;
    if (isChangedLine(line)) piece.lines += 1;
  }
  return pieces;
}

/** Files stay in order, and whole if they fit a part. There is always at least one part. */
export function splitDiff(patches: FilePatch[], limit = PART_CHARACTERS): Part[] {
  let part: Part = { diff: '', shares: [] };
  const parts = [part];

  for (const { diff, ...share } of patches.flatMap((patch) => piecesOf(patch, limit))) {
    if (part.diff.length + diff.length > limit && part.diff !== '') {
      part = { diff: '', shares: [] };
      parts.push(part);
    }
    part.diff += diff;
    part.shares.push(share);
  }
  return parts;
}
