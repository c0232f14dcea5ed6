import { fields } from './run.ts';
import { textOf } from './worktree-git.ts';

/** A path's mode and object. Both are all zeros where there is no such file. */
interface Entry {
  mode: string;
  id: string;
}

export interface Change {
  path: string;
  /** The path as raw text. */
  raw: string;
  before: Entry;
  after: Entry;
}

/** Makes a diff print what `changesIn` reads. */
export const AS_CHANGES = ['--raw', '-z', '--no-abbrev', '--no-renames'];

export function changesIn(rawOutput: string): Change[] {
  const items = fields(rawOutput);

  return items.flatMap((line, index) => {
    if (index % 2 === 1) return [];

    const [oldMode = '', mode = '', oldId = '', id = ''] = line.slice(1).split(' ');
    const raw = items[index + 1] ?? '';
    return { path: textOf(raw), raw, before: { mode: oldMode, id: oldId }, after: { mode, id } };
  });
}

export const isAbsent = ({ mode }: Entry) => mode === '000000';
export const isFile = ({ mode }: Entry) => mode.startsWith('100');
export const isBlob = (entry: Entry) => isFile(entry) || entry.mode === '120000';

/** Raw input for `update-index -z --index-info`. An absent entry removes the path. */
export function indexLine(raw: string, { mode, id }: Entry): string {
  return `${mode} ${id}\t${raw}\0`;
}
