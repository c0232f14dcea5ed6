import { parsePatch, type StructuredPatch } from 'diff';
import type { FileChange } from '../../../views/index.ts';

export interface DiffLine {
  kind: 'note' | 'added' | 'removed' | 'same';
  text: string;
  /** Its numbers in the old and the new file. */
  before?: number;
  after?: number;
  /** Only on a changed line, in a file whose lines do not all end alike. */
  ending?: 'CRLF' | 'LF';
}

export interface DiffFile extends Omit<FileChange, 'patch'> {
  path: string;
  renamedFrom?: string;
  /** What its lines do not show. */
  notes: string[];
  lines: DiffLine[];
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same' };

export function readFile({ patch, ...counts }: FileChange): DiffFile {
  const file = parsePatch(patch)[0] as StructuredPatch;
  const [from, to] = [file.oldFileName, file.newFileName].map((name) => name?.slice(2) ?? '');
  const lines = linesOf(file);

  const notes = [
    file.isCreate && 'new',
    file.isDelete && 'deleted',
    file.isRename && 'renamed',
    file.isBinary && 'binary',
    file.newMode === '120000' && 'symbolic link',
    file.oldMode && file.newMode && `mode ${file.oldMode} → ${file.newMode}`,
    endingsChange(lines),
  ];

  const isMixed = new Set(lines.map(({ ending }) => ending).filter(Boolean)).size > 1;
  for (const line of lines) if (!isMixed || line.kind === 'same') line.ending = undefined;

  return {
    ...counts,
    path: (file.isDelete ? from : to) ?? '',
    renamedFrom: file.isRename ? from : undefined,
    notes: notes.filter((note): note is string => Boolean(note)),
    lines,
  };
}

function linesOf({ hunks }: StructuredPatch): DiffLine[] {
  return hunks.flatMap(({ oldStart, newStart, lines }, position) => {
    let [before, after] = [oldStart, newStart];

    const rows = lines.map((line, place): DiffLine => {
      const kind = KINDS[line.charAt(0)];
      if (!kind) return { kind: 'note', text: 'No newline at the end of the file' };

      const isOpen = lines[place + 1]?.startsWith('\\');
      const isCrlf = !isOpen && line.endsWith('\r');
      return {
        kind,
        text: line.slice(1, isCrlf ? -1 : undefined),
        before: kind === 'added' ? undefined : before++,
        after: kind === 'removed' ? undefined : after++,
        ending: isOpen ? undefined : isCrlf ? 'CRLF' : 'LF',
      };
    });
    return position === 0 ? rows : [{ kind: 'note', text: '⋯' } as const, ...rows];
  });
}

/** Such as "line endings LF → CRLF", if the old lines and the new ones do not end alike. */
function endingsChange(lines: DiffLine[]): string | false {
  const [before, after] = (['added', 'removed'] as const).map((other) => {
    const endings = new Set(lines.flatMap(({ kind, ending }) => (kind !== other && ending) || []));
    return endings.size > 1 ? 'mixed' : [...endings][0];
  });
  return Boolean(before && after) && before !== after && `line endings ${before} → ${after}`;
}

/** A file's header, or one of its lines. */
export interface Row {
  file: DiffFile;
  line?: DiffLine;
}

export function titleOf({ path, renamedFrom }: DiffFile): string {
  return renamedFrom ? `${renamedFrom} → ${path}` : path;
}

/** The headers and lines that hold a text, in any letter case, folded or not. */
export function search(files: DiffFile[], query: string): Row[] {
  const wanted = query.toLowerCase();
  const holds = (text: string) => text.toLowerCase().includes(wanted);
  if (!wanted) return [];

  return files.flatMap((file) => [
    ...(holds(titleOf(file)) ? [{ file }] : []),
    ...file.lines
      .filter(({ kind, text }) => kind !== 'note' && holds(text))
      .map((line) => ({ file, line })),
  ]);
}
