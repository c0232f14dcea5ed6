import type { SnapshotFrom, StateValueFrom } from 'xstate';
import { listed } from '../shared/addresses.ts';
import type { ChartDefinition } from '../shared/definition.ts';
import { mergeQueueFacts } from './facts.ts';
import { mergeQueueMachine } from './machine.ts';
import type { MergeQueueContext } from './types.ts';

/** A batch has its tasks to hold the run open. A catch-up has only this. */
function mergeQueueKeys({ context }: SnapshotFrom<typeof mergeQueueMachine>): string[] {
  return context.catchUp || context.request ? [listed.tagged('moving')] : [];
}

export const mergeQueueChart = {
  machine: mergeQueueMachine,
  facts: mergeQueueFacts,
  keys: mergeQueueKeys,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    'merge-queue': {
      input: { tip: string };
      context: MergeQueueContext;
      value: StateValueFrom<typeof mergeQueueMachine>;
    };
  }
}
