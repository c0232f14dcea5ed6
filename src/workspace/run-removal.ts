import { UsageError } from '../../machines/shared/errors.ts';
import { clean } from './clean.ts';
import { branchName, branchRef, inspectBranch, runRef } from './git/refs.ts';
import type { Repository } from './git/repository.ts';
import { spawnGit } from './git/run.ts';

/** What one clone has of a run: worktrees in its folder, and refs. */
export interface RunInClone {
  id: string;
  repository: Repository;
  directory: string;
}

/** The run's refs that begin with one of these, and the commit of each. */
export async function refsUnder({ root }: Repository, ...prefixes: string[]) {
  const listing = ['for-each-ref', '--format=%(objectname) %(refname)', ...prefixes];
  const { stdout } = await spawnGit(root, listing);

  return [...stdout.matchAll(/^(\w+) (.+)$/gm)].map(([, commit = '', ref = '']) => ({
    commit,
    ref,
  }));
}

/** The worktrees with files that are saved nowhere, each with the reason. */
export async function unsavedWorktrees({ repository, directory }: RunInClone): Promise<string[]> {
  const { kept } = await clean({ repository, directory, discard: false, dryRun: true });
  return kept.map(({ path, reason }) => `${path} (${reason})`);
}

export async function assertBranchIsFree({ id, repository }: RunInClone): Promise<void> {
  const { checkedOutAt } = await inspectBranch(repository, branchRef(id));
  if (!checkedOutAt) return;

  throw new UsageError(
    `${branchName(id)} is checked out in ${checkedOutAt}. Switch away from it, then try again.`,
    { code: 'GIT_STATE' },
  );
}

export async function deleteRefs(repository: Repository, ...prefixes: string[]): Promise<void> {
  const refs = await refsUnder(repository, ...prefixes);
  const input = refs.map(({ ref, commit }) => `delete ${ref} ${commit}\n`).join('');
  await spawnGit(repository.root, ['update-ref', '--no-deref', '--stdin'], { input });
}

/** Removes the run's worktrees and its refs under `refs/partitur/`, whatever they hold. */
export async function removeWork({ id, repository, directory }: RunInClone): Promise<void> {
  await clean({ repository, directory, discard: true, dryRun: false });
  await deleteRefs(repository, runRef(id, ''));
}
