// Changes in a worktree that no commit holds.

import { resolve } from 'node:path';
import { removeTree } from '../remove-tree.ts';
import { excludingByProducts } from './by-products.ts';
import { AS_CHANGES, changesIn } from './changes.ts';
import { onlyNormalised } from './normalised.ts';
import { straysAmong } from './provided.ts';
import type { Worktree } from './worktree.ts';
import { textOf } from './worktree-git.ts';

/** What removing the worktree would lose. */
export async function unsavedIn(worktree: Worktree): Promise<string[]> {
  const { root, git, gitDir, holds, provided } = worktree;
  const diff = ['diff', ...AS_CHANGES, '--no-ext-diff', '--ignore-submodules', holds, '--'];
  const changes = changesIn(await git.runRaw([diff]));
  const untouched = new Set(await onlyNormalised(git, holds, changes));
  const changed = changes.filter((change) => !untouched.has(change)).map(({ path }) => path);

  const others = await worktree.untracked([excludingByProducts(gitDir), '--no-empty-directory']);
  const strays = straysAmong(root, others, provided);
  return [...new Set([...changed, ...strays, ...(await changesInSubmodules(worktree))])];
}

/** What was changed or added inside submodules. No commit of this repository can hold that. */
export async function changesInSubmodules(worktree: Worktree): Promise<string[]> {
  const { root, provided } = worktree;
  const changes = (await worktree.submodules()).map(async (submodule) => {
    const added = (await submodule.list(['--others', '--exclude-standard'])).map(textOf);
    return [...(await submodule.modified()), ...straysAmong(root, added, provided)];
  });
  return (await Promise.all(changes)).flat();
}

export async function undoChangesInSubmodules(worktree: Worktree): Promise<void> {
  for (const submodule of await worktree.submodules()) await submodule.restore();

  // With the tracked files put back, only added ones are left.
  for (const path of await changesInSubmodules(worktree)) {
    await removeTree(resolve(worktree.root, path));
  }
}
