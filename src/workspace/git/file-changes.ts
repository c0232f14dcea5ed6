import type { Repository } from './repository.ts';
import { streamGit } from './run.ts';

/** In characters of a patch. */
const ROOM_FOR_A_FILE = 1_000_000;
const ROOM_FOR_ALL = 8_000_000;

export interface FileChange {
  /** The file's part of git's patch. If it `isCut`, only the header. */
  patch: string;
  added: number;
  removed: number;
  isCut: boolean;
}

/** Every file that differs between two commits. Memory and the result do not grow with a file. */
export async function fileChanges(
  { root }: Repository,
  from: string,
  to: string,
  room = ROOM_FOR_ALL,
): Promise<FileChange[]> {
  const files: FileChange[] = [];
  let left = Math.min(room, ROOM_FOR_ALL);
  let hunks = '';

  function finishFile(): void {
    const file = files.at(-1);
    if (file && !file.isCut) {
      file.patch += hunks;
      left -= hunks.length;
    }
    hunks = '';
  }

  const args = ['diff-tree', '--find-renames', '--patch', '--end-of-options', from, to, '--'];
  await eachLine(root, args, (line) => {
    if (line.startsWith('diff --git ')) {
      finishFile();
      files.push({ patch: '', added: 0, removed: 0, isCut: false });
    }

    const file = files.at(-1) as FileChange;
    if (!hunks && !line.startsWith('@@')) {
      file.patch += `${line}\n`;
      return;
    }

    if (line.startsWith('+')) file.added += 1;
    if (line.startsWith('-')) file.removed += 1;
    if (!file.isCut) hunks += `${line}\n`;
    file.isCut = hunks.length > Math.min(left, ROOM_FOR_A_FILE);
  });

  finishFile();
  return files;
}

/** A line that is too long for any file arrives without its middle. */
async function eachLine(cwd: string, args: string[], take: (line: string) => void): Promise<void> {
  const { input, output, ended } = streamGit(cwd, ['-c', 'core.quotePath=false', ...args]);
  input.end();
  let unfinished = '';

  output.setEncoding('utf8').on('data', (chunk: string) => {
    const [first = '', ...others] = chunk.split('\n');
    if (unfinished.length <= ROOM_FOR_A_FILE) unfinished += first;

    for (const next of others) {
      take(unfinished);
      unfinished = next;
    }
  });

  await ended;
}
