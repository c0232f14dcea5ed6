import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import type { ToolCall } from '../shared/signals.ts';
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

declare module '../shared/notes.ts' {
  interface Notes {
    /** By agent: the calls of the response that it is working through. */
    calls: ToolCall[];
  }
}
