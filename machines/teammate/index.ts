import type { SnapshotFrom, StateValueFrom } from 'xstate';
import { listed } from '../shared/addresses.ts';
import type { ChartDefinition } from '../shared/definition.ts';
import { teammateFacts } from './facts.ts';
import { teammateMachine } from './machine.ts';
import type { TeammateContext, TeammateInput } from './types.ts';

function teammateKeys({ context }: SnapshotFrom<typeof teammateMachine>): string[] {
  return [listed.named(context.name)];
}

export const teammateChart = {
  machine: teammateMachine,
  facts: teammateFacts,
  keys: teammateKeys,
  transient: true,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    teammate: {
      input: TeammateInput;
      context: TeammateContext;
      value: StateValueFrom<typeof teammateMachine>;
    };
  }
}
