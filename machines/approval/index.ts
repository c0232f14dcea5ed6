import type { SnapshotFrom, StateValueFrom } from 'xstate';
import { listed } from '../shared/addresses.ts';
import type { ChartDefinition } from '../shared/definition.ts';
import { approvalFacts } from './facts.ts';
import { approvalMachine } from './machine.ts';
import type { ApprovalContext, ApprovalInput } from './types.ts';

function approvalKeys({ context }: SnapshotFrom<typeof approvalMachine>): string[] {
  const kinds = { team: [listed.proposals], host: [listed.hostRequests], permission: [] };
  return [listed.request(context.id), ...kinds[context.scope.kind]];
}

export const approvalChart = {
  machine: approvalMachine,
  facts: approvalFacts,
  keys: approvalKeys,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    approval: {
      input: ApprovalInput;
      context: ApprovalContext;
      value: StateValueFrom<typeof approvalMachine>;
    };
  }
}
