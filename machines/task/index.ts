import type { SnapshotFrom, StateValueFrom } from 'xstate';
import { listed } from '../shared/addresses.ts';
import type { ChartDefinition } from '../shared/definition.ts';
import { urgencyOf } from '../shared/graph.ts';
import { isIn, stateOf } from '../shared/view.ts';
import { taskFacts } from './facts.ts';
import { taskMachine } from './machine.ts';
import { hasConflicts } from './select.ts';
import type { TaskContext, TaskInput } from './types.ts';

type Snapshot = SnapshotFrom<typeof taskMachine>;

/** From its hand-in until it lands, or goes back for anything but a conflict. */
function isInLine(snapshot: Snapshot): boolean {
  return (
    snapshot.context.precedence !== null ||
    isIn(snapshot, 'in_progress.conflicted') ||
    isIn(snapshot, 'integrating.queued', 'integrating.deferred', 'integrating.landing')
  );
}

function taskKeys(snapshot: Snapshot): string[] {
  const { owner, ownerLeft, role, readOnly, blockedBy } = snapshot.context;
  const state = stateOf(snapshot);
  const keys = [listed.tasksIn(state)];

  if (state === 'pending') keys.push(listed.readyFor(role, readOnly));
  if (state === 'blocked' || state === 'skipped') keys.push(...blockedBy.map(listed.dependentsOf));
  if (isIn(snapshot, 'in_progress', 'integrating', 'releasing') && owner && !ownerLeft) {
    keys.push(listed.taskOf(owner));
  }
  if (isInLine(snapshot)) keys.push(listed.line);
  if (hasConflicts(snapshot) || snapshot.context.behind) keys.push(listed.contending);
  return keys;
}

function taskRank(snapshot: Snapshot) {
  const { context } = snapshot;
  if (isInLine(snapshot)) return { key: listed.line, priority: context.precedence ? 1 : 0 };
  if (!snapshot.matches('pending')) return undefined;

  return { key: listed.readyFor(context.role, context.readOnly), priority: urgencyOf(context) };
}

export const taskChart = {
  machine: taskMachine,
  facts: taskFacts,
  keys: taskKeys,
  rank: taskRank,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    task: { input: TaskInput; context: TaskContext; value: StateValueFrom<typeof taskMachine> };
  }
}
