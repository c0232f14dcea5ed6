import type { TaskContext, TaskEvent } from '../task.setup.ts';
import { type Address, at, listed } from '../vocabulary/addresses.ts';
import type { Notes } from '../vocabulary/notes.ts';
import { stateOf, type View } from '../vocabulary/view.ts';
import { find, hasTag, noteOf, settingsOf, the } from './select.ts';

export interface TaskFacts {
  prerequisites: 'completed' | 'unfinished' | 'lost';
  dependents: readonly Address[];
  claimantIsFree: boolean;
  gateIsOpen: boolean;
  reviewer: 'lead' | 'user';
  tries: number;
  timeoutMs: number | null;
  tip: string;
  texts: Notes['task'];
  result: string;
  trouble: string;
}

function standingOf(view: View, prerequisites: string[]): TaskFacts['prerequisites'] {
  const states = prerequisites.map((id) => stateOf(find(view, at.task(id)) ?? { value: 'failed' }));

  if (states.some((state) => ['failed', 'skipped', 'cancelled'].includes(state))) return 'lost';
  return states.every((state) => state === 'completed') ? 'completed' : 'unfinished';
}

export function taskFacts(view: View, { id, blockedBy }: TaskContext, event: TaskEvent): TaskFacts {
  const added = 'changes' in event ? event.changes.addBlockedBy : [];

  return {
    prerequisites: standingOf(view, [...blockedBy, ...added]),
    dependents: view.under(listed.dependentsOf(id)),
    claimantIsFree:
      event.type === 'CLAIM' && view.under(listed.taskOf(event.claimant.name)).length === 0,
    gateIsOpen: hasTag(find(view, at.planGate(id)), 'open'),
    reviewer: settingsOf(view).planReviewer,
    tries: settingsOf(view).taskTries,
    timeoutMs: settingsOf(view).taskTimeoutMs,
    tip: the(view, 'merge-queue').context.tip,
    texts: noteOf(view, 'task', id) as Notes['task'],
    result: noteOf(view, 'result', id) ?? '',
    trouble: noteOf(view, 'trouble', id) ?? '',
  };
}
