import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { mergeQueueFacts } from './facts.ts';
import { mergeQueueMachine } from './machine.ts';
import type { MergeQueueContext } from './types.ts';

export const mergeQueueChart = {
  machine: mergeQueueMachine,
  facts: mergeQueueFacts,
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
