import type { StateValueFrom } from 'xstate';
import type { ChartDefinition } from '../shared/definition.ts';
import { shutdownMachine } from './machine.ts';
import type { ShutdownContext, ShutdownInput } from './types.ts';

export const shutdownChart = { machine: shutdownMachine } satisfies ChartDefinition;

declare module '../shared/charts.ts' {
  interface Charts {
    shutdown: {
      input: ShutdownInput;
      context: ShutdownContext;
      value: StateValueFrom<typeof shutdownMachine>;
    };
  }
}
