import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { boardFacts } from './facts.ts';
import { boardMachine } from './machine.ts';

export const boardChart = { machine: boardMachine, facts: boardFacts } satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    board: { input: undefined; context: object; value: StateValueFrom<typeof boardMachine> };
  }
}
