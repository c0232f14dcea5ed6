import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import type { TurnInput } from '../turn/types.ts';
import { agentTurnFacts } from './facts.ts';
import { agentTurnMachine } from './machine.ts';
import type { AgentTurnContext } from './types.ts';

export const agentTurnChart = {
  machine: agentTurnMachine,
  facts: agentTurnFacts,
} satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    'agent-turn': {
      input: TurnInput;
      context: AgentTurnContext;
      value: StateValueFrom<typeof agentTurnMachine>;
    };
  }
}
