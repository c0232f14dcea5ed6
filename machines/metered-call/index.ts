import type { SnapshotFrom, StateValueFrom } from 'xstate';
import { listed } from '../shared/addresses.ts';
import type { ChartDefinition } from '../shared/definition.ts';
import { meteredCallFacts } from './facts.ts';
import { meteredCallMachine } from './machine.ts';
import type { MeteredCallContext, MeteredCallInput } from './types.ts';

export const meteredCallChart = {
  machine: meteredCallMachine,
  facts: meteredCallFacts,
  keys: ({ context }: SnapshotFrom<typeof meteredCallMachine>) => [
    listed.meteredCallsOf(context.member),
  ],
  transient: true,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    'metered-call': {
      input: MeteredCallInput;
      context: MeteredCallContext;
      value: StateValueFrom<typeof meteredCallMachine>;
    };
  }
}
