import { UsageError } from '../../machines/shared/errors.ts';
import type { Location } from '../run/location/location.ts';
import { makePrivateDirectory } from '../store/disk.ts';
import { acquireLock, OwnedError } from '../store/lock.ts';
import { clean } from '../workspace/clean.ts';

/**
 * Locks a folder for the length of `work`, and removes the worktrees in it afterwards. It also does
 * so first, since a process that was killed has left its own. `whenBusy` says who else holds it.
 */
export async function withTemporaryWorktrees<Result>(
  { repository, directory }: Pick<Location, 'repository' | 'directory'>,
  whenBusy: string,
  work: () => Promise<Result>,
): Promise<Result> {
  makePrivateDirectory(directory);
  const release = await acquireLock(directory).catch((error) => {
    throw error instanceof OwnedError ? new UsageError(whenBusy, { code: 'OWNED' }) : error;
  });
  const clear = () => clean({ repository, directory, discard: true, dryRun: false });

  return clear().then(work).finally(clear).finally(release);
}
