import type { RunPlace } from '../../run/parts.ts';
import { clean } from '../../workspace/clean.ts';
import { branchRef, inspectBranch } from '../../workspace/git/refs.ts';
import { spawnGit } from '../../workspace/git/run.ts';
import type { ReviewJob } from '../job.ts';

/** A review makes no commit, so once it has finished, its checkout and its branch hold nothing. */
export async function cleanUpReview(
  { head }: ReviewJob,
  { id, repository, directory }: RunPlace,
): Promise<void> {
  await clean({ repository, directory, discard: false, dryRun: false });

  // A branch that somebody has checked out or moved is theirs now.
  const ref = branchRef(id);
  const { commit, checkedOutAt } = await inspectBranch(repository, ref);
  if (commit !== head || checkedOutAt) return;

  await spawnGit(repository.root, ['update-ref', '-d', ref, head]);
}
