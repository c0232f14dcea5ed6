import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { limiterFacts } from './facts.ts';
import { limiterMachine } from './machine.ts';
import type { LimiterContext } from './types.ts';

export const limiterChart = {
  machine: limiterMachine,
  facts: limiterFacts,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    limiter: {
      input: undefined;
      context: LimiterContext;
      value: StateValueFrom<typeof limiterMachine>;
    };
  }
}
