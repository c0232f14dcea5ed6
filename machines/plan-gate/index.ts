import type { SnapshotFrom, StateValueFrom } from 'xstate';
import { listed } from '../shared/addresses.ts';
import type { ChartDefinition } from '../shared/definition.ts';
import { planGateFacts } from './facts.ts';
import { planGateMachine } from './machine.ts';
import { planRequestId } from './select.ts';
import type { PlanGateContext, PlanGateInput } from './types.ts';

function planGateKeys(snapshot: SnapshotFrom<typeof planGateMachine>): string[] {
  const { context } = snapshot;
  const request = snapshot.matches('pending') ? [listed.request(planRequestId(context))] : [];

  return [listed.gateOf(context.owner), ...request];
}

export const planGateChart = {
  machine: planGateMachine,
  facts: planGateFacts,
  keys: planGateKeys,
  transient: true,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    'plan-gate': {
      input: PlanGateInput;
      context: PlanGateContext;
      value: StateValueFrom<typeof planGateMachine>;
    };
  }
}
