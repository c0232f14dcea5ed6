import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { turnFacts } from './facts.ts';
import { turnMachine } from './machine.ts';
import type { TurnContext, TurnInput } from './types.ts';

export const turnChart = {
  machine: turnMachine,
  facts: turnFacts,
  transient: true,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    turn: { input: TurnInput; context: TurnContext; value: StateValueFrom<typeof turnMachine> };
  }
}
