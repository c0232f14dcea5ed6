import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { callFacts } from './facts.ts';
import { callMachine } from './machine.ts';
import type { CallContext, CallInput } from './types.ts';

export const callChart = {
  machine: callMachine,
  facts: callFacts,
  transient: true,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    call: { input: CallInput; context: CallContext; value: StateValueFrom<typeof callMachine> };
  }
}
