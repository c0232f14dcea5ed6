import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { leadsOut } from '../../store/disk.ts';

/** Case-blind file systems take `.GIT` for `.git`, and some ignore trailing dots and spaces. */
const GIT_FOLDER = /(^|\/)\.git[. ]*(\/|$)/i;

export function isInGitFolder(path: string): boolean {
  return GIT_FOLDER.test(path);
}

export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

/** The absolute form of a model's path, judged by its text. Links may still lead out. */
export function absoluteIn(root: string, path: string): string {
  if (path.includes('\0')) throw new Error('A path cannot hold a NUL character. Remove it.');

  const absolute = resolve(root, path);
  confine(root, absolute, path);
  return asOnDisk(absolute);
}

/** Models write `ü` as one character, and a name made on macOS may have two. Both mean that file. */
function asOnDisk(absolute: string): string {
  if (isAscii(absolute) || existsSync(absolute)) return absolute;

  const folder = asOnDisk(dirname(absolute));
  const name = basename(absolute);
  const names = existsSync(folder) && !isAscii(name) ? readdirSync(folder) : [];
  const twin = names.find((other) => other.normalize() === name.normalize());

  return join(folder, names.includes(name) ? name : (twin ?? name));
}

export function isAscii(text: string): boolean {
  return /^\p{ASCII}*$/u.test(text);
}

/** Returns `absolute` relative to the root, or refuses it under the name that the model used. */
export function confine(root: string, absolute: string, path: string): string {
  const direct = relative(root, absolute);
  const inside = leadsOut(direct) ? relative(realpathSync.native(root), absolute) : direct;
  if (leadsOut(inside)) {
    throw new Error(`${path} leads outside the worktree. Use a path relative to its root.`);
  }

  if (isInGitFolder(inside)) {
    throw new Error(`${path} belongs to git and is off limits. Use git_read to see history.`);
  }

  return inside;
}

/** Where `path` really is, relative to the root, with links followed. It need not exist yet. */
export function resolveIn(root: string, path: string): string {
  return confine(realpathSync.native(root), followLinks(absoluteIn(root, path), path), path);
}

function followLinks(absolute: string, path: string): string {
  try {
    return realpathSync.native(absolute);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }

  if (lstatSync(absolute, { throwIfNoEntry: false })) {
    throw new Error(`${path} goes through a link that leads nowhere. Use the real path.`);
  }

  return join(followLinks(dirname(absolute), path), basename(absolute));
}
