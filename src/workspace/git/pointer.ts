import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { unlessMissing } from '../../store/disk.ts';
import { removeTree } from '../remove-tree.ts';
import { MARKER } from './borrowing.ts';

/** A file and a folder cannot trade places in one step. While they do, the folder is here. */
const asideOf = (root: string) => `${root}.git`;

/** The path in one of the two files that tie a worktree to its repository. */
export function readPointer(file: string): string | undefined {
  if (!unlessMissing(() => fs.lstatSync(file).isFile())) return;

  return resolve(dirname(file), fs.readFileSync(file, 'utf8').replace(/^gitdir: |\n$/g, ''));
}

/** Whether the worktree has a git folder in place of its pointer, or a crash cut the swap short. */
export function hasOwnGit(root: string): boolean {
  return [join(root, '.git'), asideOf(root)].some((folder) => fs.existsSync(join(folder, MARKER)));
}

export async function putFolderAt(root: string, write: (folder: string) => void): Promise<void> {
  await removeTree(asideOf(root));
  write(asideOf(root));
  fs.rmSync(join(root, '.git'));
  fs.renameSync(asideOf(root), join(root, '.git'));
}

export async function putPointerAt(root: string, gitDir: string): Promise<void> {
  const pointer = join(root, '.git');

  if (readPointer(pointer) !== gitDir) {
    // Written first, so that a full disk leaves the worktree as it was.
    const draft = `${root}.pointer`;
    fs.writeFileSync(draft, `gitdir: ${gitDir}\n`);
    if (fs.existsSync(join(pointer, MARKER))) fs.renameSync(pointer, asideOf(root));
    fs.renameSync(draft, pointer);
  }
  if (fs.existsSync(asideOf(root))) await removeTree(asideOf(root));
}
