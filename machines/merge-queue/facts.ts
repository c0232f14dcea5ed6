import { at } from '../shared/addresses.ts';
import { find, hasTag, noteOf, runIs, settingsOf, tagged } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import type { MergeQueueContext, MergeQueueFacts } from './types.ts';

export function mergeQueueFacts(
  view: View,
  { batch, batchLimit }: MergeQueueContext,
  event: { type: string },
): MergeQueueFacts {
  const next = batch.length > 0 ? [] : tagged(view, 'submitted').slice(0, batchLimit);
  const judged = event.type === 'SETTLED' ? [] : batch;

  return {
    runIsActive: runIs(view, 'running', 'verifying', 'closing'),
    check: settingsOf(view).check,
    hasModelLead: settingsOf(view).lead === 'model',
    waiting: next.flatMap((address) => {
      const task = find<'task'>(view, address)?.context;
      return task?.commit ? { task: task.id, commit: task.commit } : [];
    }),
    moreAreComing: tagged(view, 'submitting').length > 0,
    modelChecks: judged.flatMap(({ task }) => {
      const { check, byUser } = noteOf(view, 'task', task) ?? {};
      return check && !byUser ? { task, command: check } : [];
    }),
    batchIsCurrent:
      event.type !== 'SETTLED' &&
      batch.every(({ task }) => hasTag(find(view, at.task(task)), 'submitted')),
  };
}
