import { at } from '../shared/addresses.ts';
import {
  type Actor,
  all,
  find,
  hasTag,
  noteOf,
  runIs,
  settingsOf,
  tagged,
  the,
} from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import { needsRecheck } from './done-files.ts';
import { standingAt } from './select.ts';
import type { MergeQueueContext, MergeQueueFacts } from './types.ts';

function nextBatch(view: View, { batchLimit, suspects }: MergeQueueContext) {
  const line = tagged(view, 'submitted')
    .slice(0, batchLimit)
    .flatMap((address) => {
      const task = find<'task'>(view, address)?.context;
      return task?.commit ? { task: task.id, commit: task.commit } : [];
    });

  const firstSuspect = line.findIndex(({ task }) => suspects.includes(task));
  return firstSuspect < 0 ? line : line.slice(0, Math.max(1, firstSuspect));
}

function hasChecks(view: View): boolean {
  const ofATask = ({ context }: Actor<'task'>) => noteOf(view, 'task', context.id)?.check;
  return settingsOf(view).check !== null || all(view, 'task').some(ofATask);
}

export function mergeQueueFacts(
  view: View,
  context: MergeQueueContext,
  event: { type: string },
): MergeQueueFacts {
  const { batch } = context;
  const { check, graceMs, lead } = settingsOf(view);
  const isDeserted = tagged(view, 'moving').length + tagged(view, 'present').length === 0;
  const judged = event.type === 'SETTLED' ? [] : batch;

  return {
    runIsActive: runIs(view, 'running', 'verifying', 'closing'),
    verdictIsDue: runIs(view, 'verifying') || (isDeserted && runIs(view, 'closing')),
    needsRecheck: needsRecheck(view),
    check,
    hasChecks: event.type === 'HURRY' && hasChecks(view),
    graceMs,
    hasModelLead: lead === 'model',
    tipIsTheBase: context.tip === the(view, 'run').context.base,
    tip: standingAt(view, 'tip'),
    base: standingAt(view, 'base'),
    firstLook: context.doubted === null ? undefined : standingAt(view, 'doubted'),
    waiting: batch.length > 0 ? [] : nextBatch(view, context),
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
