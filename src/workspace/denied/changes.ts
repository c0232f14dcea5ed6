import { join } from 'node:path';
import type { DeniedPaths } from '../../policy/paths.ts';
import { groupsOf } from '../files/find.ts';
import { type Change, isAbsent } from '../git/changes.ts';
import type { Worktree } from '../git/worktree.ts';
import { bytesOf } from '../git/worktree-git.ts';
import { removeTree } from '../remove-tree.ts';

const PATHS_PER_COMMAND = 200;

export function deniedAmong(changes: Change[], denied: DeniedPaths): Change[] {
  return changes.filter(({ path }) => denied.ruleAgainst('edit', path));
}

/** Puts these files back as `base` has them. Their author could not, since the rules hold it too. */
export async function undoChanges(
  worktree: Worktree,
  base: string,
  changes: Change[],
): Promise<void> {
  for (const { raw } of changes.filter(({ before }) => isAbsent(before))) {
    await removeTree(Buffer.concat([Buffer.from(join(worktree.root, '/')), bytesOf(raw)]));
  }
  await worktree.run([['read-tree', '--reset', base]]);

  const tracked = changes.filter(({ before }) => !isAbsent(before)).map(({ path }) => path);
  for (const paths of groupsOf(tracked, PATHS_PER_COMMAND)) {
    await worktree.run([['checkout-index', '--force', '--index', '--', ...paths]]);
  }
}
