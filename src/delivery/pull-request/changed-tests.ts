import { testsChangedOf } from '../../../machines/merge-queue/select.ts';
import { noteOf, the } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import { changedFiles, type Repository } from '../../workspace/git/repository.ts';

/**
 * The protected files that the team has changed, as a reader of the request needs them. A run stops
 * listing one once it has caught up with its own landed work, which the remote may still lack.
 */
export async function testsChangedSince(
  repository: Repository,
  view: View,
  { shared, tip }: { shared: string; tip: string },
): Promise<string[]> {
  const inRequest = new Set(await changedFiles(repository, shared, tip));
  const merges = Array.from({ length: the(view, 'merge-queue').context.testChanges }, (_, merge) =>
    noteOf(view, 'testChanges', String(merge)),
  );
  const earlier = merges.flatMap((merge) => merge?.changed.map(({ file }) => file) ?? []);

  return [
    ...new Set([...testsChangedOf(view), ...earlier.filter((file) => inRequest.has(file))]),
  ].sort();
}
