import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { runFacts } from './facts.ts';
import { runMachine } from './machine.ts';
import type { RunContext, RunInput } from './types.ts';

export const runChart = { machine: runMachine, facts: runFacts } satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    run: { input: RunInput; context: RunContext; value: StateValueFrom<typeof runMachine> };
  }
}
