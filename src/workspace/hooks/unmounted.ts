// Without mounts, as on macOS or with no sandbox, a hook runs the scripts that are in the worktree.

import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listOf } from '../../../machines/shared/text.ts';
import { unlessMissing } from '../../store/disk.ts';
import { resolveIn } from '../files/paths.ts';
import { mergeBase } from '../git/commits.ts';
import type { Repository } from '../git/repository.ts';
import { fields } from '../git/run.ts';
import type { Worktree } from '../git/worktree.ts';
import type { BaseScripts } from './base-scripts.ts';

/**
 * The scripts that the user has added or changed since the worktree's task began. Throws if an
 * agent has changed one.
 */
export async function outdatedScripts(
  repository: Repository,
  worktree: Worktree,
  { places, files }: BaseScripts,
  base: string,
): Promise<string[]> {
  async function git(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await worktree.git.read(['--literal-pathspecs', ...args]);
    if (code !== 0) throw new Error(stderr.trim());
    return stdout;
  }
  const differing = async (commit: string) =>
    fields(await git('diff', '--name-only', '--no-renames', '-z', commit, '--', ...places));

  const outdated = places.length > 0 ? await differing(base) : [];
  if (outdated.length === 0) return [];

  const head = (await git('rev-parse', 'HEAD')).trim();
  const changed = await differing((await mergeBase(repository, head, base)) ?? base);
  if (changed.length > 0) {
    throw new Error(
      `Its scripts were changed (${listOf(changed, 5)}), and only the user's own version may run. Put them back, or call fail_task.`,
    );
  }
  return files.map(({ path }) => path).filter((path) => outdated.includes(path));
}

/** Moves the file `copy` to `path` in a worktree. Returns what puts back what was there. */
export function swapIn(copy: string, root: string, path: string): () => void {
  // Resolved each time, since a command may put a link on the way that leads out of the worktree.
  const target = () => join(root, resolveIn(root, dirname(path)), basename(path));
  const aside = `${copy}.replaced`;

  fs.mkdirSync(dirname(target()), { recursive: true });
  unlessMissing(() => fs.renameSync(target(), aside));
  fs.renameSync(copy, target());

  return () => {
    fs.rmSync(target(), { force: true });
    unlessMissing(() => fs.renameSync(aside, target()));
  };
}
