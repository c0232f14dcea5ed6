import { createHash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ifReadable } from '../if-readable.ts';
import { type Change, isFile } from './changes.ts';
import { BrokenWorktreeError, bytesOf, type WorktreeGit } from './worktree-git.ts';

const LARGEST_BYTES = 16 * 2 ** 20;
/** So many commands fit in one command line. */
const BATCH = 50;

/**
 * The changes that nobody made: the file is as a checkout of `base` wrote it, and git would store
 * it otherwise, because of its rules for line endings or a filter.
 */
export async function onlyNormalised(
  git: WorktreeGit,
  base: string,
  changes: Change[],
): Promise<Change[]> {
  const untouched: Change[] = [];
  const converted: { change: Change; id: string }[] = [];
  const idOf = (bytes: Buffer) =>
    createHash(base.length === 40 ? 'sha1' : 'sha256')
      .update(`blob ${bytes.length}\0`)
      .update(bytes)
      .digest('hex');

  for (const change of changes) {
    const { path, before, after } = change;
    if (!isFile(after) || after.mode !== before.mode) continue;

    const file = join(git.root, path);
    const stats = ifReadable(() => lstatSync(file));
    const isSmall = stats?.isFile() && stats.size <= LARGEST_BYTES;
    const bytes = isSmall && ifReadable(() => readFileSync(file));
    if (!bytes) continue;

    const id = idOf(bytes);
    if (id === before.id) untouched.push(change);
    else if (id !== after.id) converted.push({ change, id });
  }

  for (let start = 0; start < converted.length; start += BATCH) {
    const batch = converted.slice(start, start + BATCH);
    const paths = batch.map(({ change }) => change.path);
    const ids = (await checkedOut(git, base, paths)).map(idOf);
    untouched.push(...batch.filter(({ id }, at) => id === ids[at]).map(({ change }) => change));
  }
  return untouched;
}

/** What a checkout would write. None, if a filter cannot read what `base` holds. */
async function checkedOut(git: WorktreeGit, base: string, paths: string[]): Promise<Buffer[]> {
  // No file holds the id of its own commit, so that can part them.
  const commands = paths.flatMap((path) => [
    ['cat-file', '--filters', `${base}:${path}`],
    ['rev-parse', base],
  ]);

  try {
    return (await git.runRaw(commands)).split(`${base}\n`).map(bytesOf);
  } catch (error) {
    if (error instanceof BrokenWorktreeError) return [];
    throw error;
  }
}
