import type { MergeQueueContext } from '../merge-queue.ts';
import { at } from '../vocabulary/addresses.ts';
import type { View } from '../vocabulary/view.ts';
import { find, hasTag, runIs, settingsOf, tagged } from './select.ts';

export interface MergeQueueFacts {
  runIsActive: boolean;
  check: string | null;
  hasModelLead: boolean;
  /** The submissions that the next batch would take. */
  waiting: MergeQueueContext['batch'];
  moreAreComing: boolean;
  /** Nothing in the batch was cancelled meanwhile. */
  batchIsCurrent: boolean;
}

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
