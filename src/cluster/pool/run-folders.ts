import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { resolveCommit } from '../../workspace/git/commits.ts';
import { branchRef } from '../../workspace/git/refs.ts';
import { removeTree } from '../../workspace/remove-tree.ts';
import { type RunInClone, removeWork, unsavedWorktrees } from '../../workspace/run-removal.ts';
import { runsOn } from '../git/publisher.ts';
import type { Remote } from '../git/remote.ts';

export async function removeRun(run: RunInClone): Promise<void> {
  await removeWork(run);
  await removeTree(run.directory);
}

/**
 * Removes what a worker has of runs that were deleted while it was away. They are no longer on the
 * remote, but so are all runs if the remote is the wrong one, so unsaved files stay.
 */
export async function removeDeletedRuns(
  remote: Remote,
  home: string,
  log: (line: string) => void,
): Promise<void> {
  const known = new Set(await runsOn(remote));
  const gone = readdirSync(home, { withFileTypes: true }).filter(
    (entry) => entry.isDirectory() && !known.has(entry.name),
  );

  for (const { name: id } of gone) {
    const run = { id, repository: remote.repository, directory: join(home, id) };
    const unsaved = await unsavedWorktrees(run);
    // This clone has also been the run's coordinator, and its refs may be the last.
    if (await resolveCommit(run.repository, branchRef(id))) unsaved.push(branchRef(id));

    if (unsaved.length === 0) await removeRun(run);
    log(
      unsaved.length === 0
        ? `${id} is no longer on the remote, and was removed here`
        : `${id} is no longer on the remote. Delete its folder if you do not need ${unsaved.join(', ')}`,
    );
  }
}
