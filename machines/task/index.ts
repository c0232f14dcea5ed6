import type { SnapshotFrom, StateValueFrom } from 'xstate';
import { listed } from '../shared/addresses.ts';
import type { ChartDefinition } from '../shared/definition.ts';
import { urgencyOf } from '../shared/graph.ts';
import { isIn, stateOf } from '../shared/view.ts';
import { taskFacts } from './facts.ts';
import { taskMachine } from './machine.ts';
import type { TaskContext, TaskInput } from './types.ts';

function taskKeys(snapshot: SnapshotFrom<typeof taskMachine>): string[] {
  const { owner, ownerLeft, role, readOnly, blockedBy } = snapshot.context;
  const state = stateOf(snapshot);
  const keys = [listed.tasksIn(state)];

  if (state === 'pending') keys.push(listed.readyFor(role, readOnly));
  if (state === 'blocked' || state === 'skipped') keys.push(...blockedBy.map(listed.dependentsOf));
  if (isIn(snapshot, 'in_progress', 'integrating', 'releasing') && owner && !ownerLeft) {
    keys.push(listed.taskOf(owner));
  }
  return keys;
}

function taskRank(snapshot: SnapshotFrom<typeof taskMachine>) {
  const { context } = snapshot;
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
