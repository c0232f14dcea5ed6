import { at, listed } from '../shared/addresses.ts';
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
import { isIn, type View } from '../shared/view.ts';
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

  // A catch-up task is held to another base, so it too goes alone.
  const firstAlone = line.findIndex(
    ({ task }) => suspects.includes(task) || noteOf(view, 'incoming', task),
  );
  return firstAlone < 0 ? line : line.slice(0, Math.max(1, firstAlone));
}

function catchUpTasks(view: View): MergeQueueFacts['catchUpTasks'] {
  const open = [];
  let number = 1;

  for (; ; number++) {
    const id = `catch-up-${number}`;
    const task = find(view, at.task(id));
    if (!task) break;

    const incoming = noteOf(view, 'incoming', id);
    if (!incoming || incoming.superseded || isIn(task, 'completed')) continue;

    const isInHand = isIn(task, 'in_progress', 'integrating', 'releasing');
    open.push({ id, incoming, isInHand, isPending: isIn(task, 'pending') });
  }

  const { maxTasks, lead, ending } = settingsOf(view);
  const hasRoom = view.under(listed.chart('task')).length < maxTasks;
  const hasNobody =
    lead !== 'model' && ending === 'automatic' && tagged(view, 'present').length === 0;
  return { open, nextId: hasRoom ? `catch-up-${number}` : null, hasNobody };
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
  const waiting = batch.length > 0 ? [] : nextBatch(view, context);
  const isAboutACatchUp = context.request?.kind === 'catch-up' || event.type === 'CATCH_UP';

  return {
    runIsActive: runIs(view, 'running', 'verifying', 'closing', 'reopening'),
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
    waiting,
    moreAreComing: tagged(view, 'submitting').length > 0,
    modelChecks: judged.flatMap(({ task }) => {
      const { check, byUser } = noteOf(view, 'task', task) ?? {};
      return check && !byUser ? { task, command: check } : [];
    }),
    batchIsCurrent:
      event.type !== 'SETTLED' &&
      batch.every(({ task }) => hasTag(find(view, at.task(task)), 'submitted')),
    runIsClosing: the(view, 'run').context.ending !== null,
    toUndo: find<'task'>(view, listed.tasksIn('undoing'))?.context.id ?? null,
    waitingIncoming: (waiting[0] && noteOf(view, 'incoming', waiting[0].task)) ?? null,
    catchUpTasks: isAboutACatchUp ? catchUpTasks(view) : undefined,
  };
}
