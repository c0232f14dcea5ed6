import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { subagentMachine } from './machine.ts';
import type { SubagentInput } from './types.ts';

export const subagentChart = {
  machine: subagentMachine,
  transient: true,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    subagent: {
      input: SubagentInput;
      context: SubagentInput;
      value: StateValueFrom<typeof subagentMachine>;
    };
  }
}
