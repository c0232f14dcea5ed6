import { at } from '../shared/addresses.ts';
import { find, hasTag, runIs, settingsOf, tagged } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import type { MergeQueueContext, MergeQueueFacts } from './types.ts';

export function mergeQueueFacts(
  view: View,
  { batch, batchLimit }: MergeQueueContext,
  event: { type: string },
): MergeQueueFacts {
  const next = batch.length > 0 ? [] : tagged(view, 'submitted').slice(0, batchLimit);

  return {
    runIsActive: runIs(view, 'running', 'verifying', 'closing'),
    check: settingsOf(view).check,
    hasModelLead: settingsOf(view).lead === 'model',
    waiting: next.flatMap((address) => {
      const task = find<'task'>(view, address)?.context;
      return task?.commit ? { task: task.id, commit: task.commit } : [];
    }),
    moreAreComing: tagged(view, 'submitting').length > 0,
    batchIsCurrent:
      event.type === 'CHECKED' &&
      batch.every(({ task }) => hasTag(find(view, at.task(task)), 'submitted')),
  };
}
