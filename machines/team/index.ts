import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { teamFacts } from './facts.ts';
import { teamMachine } from './machine.ts';

export const teamChart = { machine: teamMachine, facts: teamFacts } satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    team: { input: undefined; context: object; value: StateValueFrom<typeof teamMachine> };
  }
}
