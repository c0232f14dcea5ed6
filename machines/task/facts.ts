import { at, LEAD, listed, USER } from '../shared/addresses.ts';
import type { Letter } from '../shared/mail.ts';
import type { Notes } from '../shared/notes.ts';
import { find, hasTag, noteOf, settingsOf, the } from '../shared/select.ts';
import { isIn, type View } from '../shared/view.ts';
import type { TaskContext, TaskEvent, TaskFacts } from './types.ts';

function standingOf(view: View, prerequisites: string[]): TaskFacts['prerequisites'] {
  const tasks = prerequisites.map((id) => find(view, at.task(id)));

  if (tasks.some((task) => !task || isIn(task, 'failed', 'skipped', 'cancelled'))) return 'lost';
  return tasks.every((task) => isIn(task, 'completed', 'unchanged')) ? 'completed' : 'unfinished';
}

function isAnOrder({ type, from }: Letter): boolean {
  return type === 'message' && (from === USER || from === LEAD);
}

export function taskFacts(view: View, { id, blockedBy }: TaskContext, event: TaskEvent): TaskFacts {
  const added = 'changes' in event ? event.changes.addBlockedBy : [];

  return {
    prerequisites: standingOf(view, [...blockedBy, ...added]),
    dependents: view.under(listed.dependentsOf(id)),
    claimantIsFree:
      event.type === 'CLAIM' && view.under(listed.taskOf(event.claimant.name)).length === 0,
    gateIsOpen: hasTag(find(view, at.planGate(id)), 'open'),
    hasUnreadOrders:
      event.type === 'COMPLETE' && view.inbox(event.caller.agent).letters.some(isAnOrder),
    reviewer: settingsOf(view).planReviewer,
    tries: settingsOf(view).taskTries,
    timeoutMs: settingsOf(view).taskTimeoutMs,
    tip: the(view, 'merge-queue').context.tip,
    ownFile: noteOf(view, 'ownFile', id),
    texts: noteOf(view, 'task', id) as Notes['task'],
    result: noteOf(view, 'result', id) ?? '',
    trouble: noteOf(view, 'trouble', id) ?? '',
    conflicts: noteOf(view, 'conflicts', id) ?? [],
  };
}
