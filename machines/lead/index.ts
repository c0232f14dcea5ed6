import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { leadFacts } from './facts.ts';
import { leadMachine } from './machine.ts';
import type { LeadContext } from './types.ts';

export const leadChart = { machine: leadMachine, facts: leadFacts } satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    lead: { input: undefined; context: LeadContext; value: StateValueFrom<typeof leadMachine> };
  }
}
