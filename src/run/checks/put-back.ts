import { mustDiffer } from '../../../machines/merge-queue/done-files.ts';
import type { BatchFile } from '../../../machines/shared/batch-files.ts';
import { noteOf, the } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import { changedFiles, type Repository } from '../../workspace/git/repository.ts';
import { firstBeginningOf } from '../frozen.ts';

/**
 * Tells which done files of a batch have lost their change on `commit`. The run's base cannot say:
 * it holds the change itself in a retry, and once the batch has been landed and has caught up.
 */
export async function putBackAt(repository: Repository, view: View, commit: string) {
  const { base, unsaved, origin } = firstBeginningOf(view);
  const usersOwn = unsaved ?? origin;
  const changed = async (from: string, to: string) =>
    new Set(await changedFiles(repository, from, to));

  const [byThisBatch, byEarlierBatches, byAllBatches, sinceCatchUp] = await Promise.all([
    changed(base, commit),
    changed(usersOwn, base),
    changed(usersOwn, commit),
    changed(the(view, 'run').context.base, commit),
  ]);
  const known = noteOf(view, 'recheck')?.broken ?? [];
  const wasPutBack = new Set(known.flatMap(({ file, failure }) => (failure ? [] : file)));

  return (one: BatchFile): boolean => {
    const { file } = one;
    // The user's own edit, which a catch-up brings in, does not make it done.
    if (wasPutBack.has(file) && !sinceCatchUp.has(file)) return true;
    if (mustDiffer(view, one)) return !byThisBatch.has(file);
    return byEarlierBatches.has(file) && !byAllBatches.has(file);
  };
}
