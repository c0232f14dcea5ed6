import type { Status } from '../views/status.ts';
import { contains } from '../workspace/git/commits.ts';
import { shortName } from '../workspace/git/refs.ts';
import type { Repository } from '../workspace/git/repository.ts';
import { spawnGit } from '../workspace/git/run.ts';

export interface NewCommits {
  branch: string;
  count: number;
}

/** What the user's branch has gained and the run's lacks. Null if nothing, or if the work has landed. */
export async function newCommitsOf(
  repository: Repository,
  { follows, tip, changed }: Status,
): Promise<NewCommits | null> {
  if (!follows) return null;

  const range = ['rev-list', '--count', follows, `^${tip}`, '--'];
  const count = Number((await spawnGit(repository.root, range)).stdout);
  const isLanded = count > 0 && changed && (await contains(repository, follows, tip));
  return count > 0 && !isLanded ? { branch: shortName(follows), count } : null;
}

export async function hasRemote({ root }: Repository): Promise<boolean> {
  return (await spawnGit(root, ['remote'])).stdout.trim() !== '';
}
