import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import { DURATION_PATTERN, sumOfParts } from '../project/duration.ts';
import { type Location, locateAll, locateRemains } from '../run/location/location.ts';
import type { LocateOptions } from '../run/options.ts';
import type { Parts, RunRemoval } from '../run/parts.ts';
import { StoredRun } from '../run/stored-run.ts';
import { lockHolder } from '../store/lock.ts';
import type { Status } from '../views/status.ts';
import { landingOf } from '../workspace/clean.ts';
import { branchRef } from '../workspace/git/refs.ts';
import { removeTree } from '../workspace/remove-tree.ts';
import {
  assertBranchIsFree,
  deleteRefs,
  removeWork,
  unsavedWorktrees,
} from '../workspace/run-removal.ts';
import { whileOwning } from './ownership.ts';
import { unsavedCommits } from './unsaved-work.ts';

export interface DeleteOptions extends Pick<LocateOptions, 'cwd' | 'env'> {
  /** A run's id, or its beginning. There is no default. */
  run?: string;
  /** Takes the runs in which nothing has happened for this long, such as "30d". */
  olderThan?: string;
  /** With `olderThan`, also takes those that other clones of a cluster ran. */
  anyOwner?: boolean;
  /** Also deletes work that is saved nowhere else. */
  discard?: boolean;
  dryRun?: boolean;
  /** Hears of each run as it is settled. */
  onRun?: (result: Deletion) => void;
}

export interface Deletion {
  run: string;
  /** In a dry run, whether it would be. */
  deleted: boolean;
  /** The work that kept it, which is saved nowhere else. */
  unsaved: string[];
  /** What else kept it. A run that was named throws this instead. */
  error?: string;
}

function millisecondsOf(olderThan: string): number {
  if (DURATION_PATTERN.test(olderThan)) return sumOfParts(olderThan);

  throw new UsageError(
    `${JSON.stringify(olderThan)} is not a duration with units, such as "12h" or "30d".`,
  );
}

/** Removes runs with their journals, worktrees and refs, wherever they are. */
export async function deleteRuns(options: DeleteOptions, parts: Parts): Promise<Deletion[]> {
  const { run, olderThan, anyOwner, onRun } = options;
  if (!run && olderThan === undefined) {
    throw new UsageError(
      'Name the run to delete, or give an age with --older-than. `partitur runs` lists them.',
    );
  }

  const before = olderThan === undefined ? undefined : Date.now() - millisecondsOf(olderThan);
  const locations = run
    ? [await locateRemains({ ...options, run }, parts)]
    : await locateAll(options, parts, anyOwner ? 'everyone' : 'own');

  const results: Deletion[] = [];
  let removal: RunRemoval | undefined;

  try {
    for (const location of locations) {
      const result = await deleteIfOld(location).catch((error) => {
        if (run) throw error;
        return { run: location.id, deleted: false, unsaved: [], error: messageOf(error) };
      });
      if (!result) continue;

      results.push(result);
      onRun?.(result);
    }
    return results;
  } finally {
    await removal?.close();
  }

  async function deleteIfOld(location: Location): Promise<Deletion | undefined> {
    const { id, cluster } = location;
    if (before !== undefined) {
      const { updated } = await new StoredRun(location).glance();
      if (!updated || Date.parse(updated) > before) return undefined;
    }

    removal ??= await cluster?.openRemoval();
    const unsaved = await deleteRun(location, cluster && removal, options);
    return { run: id, deleted: unsaved.length === 0, unsaved };
  }
}

/** Returns the work that kept it from doing so. */
async function deleteRun(
  location: Location,
  removal: RunRemoval | undefined,
  { discard, dryRun }: DeleteOptions,
): Promise<string[]> {
  const { id, repository, directory } = location;

  return whileOwning(location, async () => {
    if (await lockHolder(landingOf(directory))) {
      throw new UsageError('This run is being landed. Wait for that.', { code: 'OWNED' });
    }
    await assertBranchIsFree(location);
    const unsaved = discard ? [] : await unsavedWork(location, removal);
    if (unsaved.length > 0 || dryRun) return unsaved;

    // The folder goes last. While it is here, a deletion that failed can be repeated.
    await removeWork(location);
    await removal?.remove(id);
    await deleteRefs(repository, branchRef(id));
    await removeTree(directory);
    return [];
  });
}

async function unsavedWork(location: Location, removal: RunRemoval | undefined) {
  const { id, repository, cluster } = location;
  await cluster?.fetchRun(id);

  // A damaged run can be deleted too.
  const status: Status | undefined = await new StoredRun(location).glance().catch(() => undefined);
  const ownsRemoteBranch = (await removal?.ownsRemoteBranch(id)) ?? false;

  return [
    ...(await unsavedCommits({ id, repository, status, ownsRemoteBranch })),
    ...(await unsavedWorktrees(location)),
    ...((await removal?.unsavedWorktrees(id)) ?? []),
  ];
}
