import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { finalReviewFacts } from './facts.ts';
import { finalReviewMachine } from './machine.ts';
import type { FinalReviewContext, FinalReviewInput } from './types.ts';

export const finalReviewChart = {
  machine: finalReviewMachine,
  facts: finalReviewFacts,
  transient: true,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    'final-review': {
      input: FinalReviewInput;
      context: FinalReviewContext;
      value: StateValueFrom<typeof finalReviewMachine>;
    };
  }
}
