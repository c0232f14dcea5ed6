import { NO_USAGE } from '../../../machines/shared/model.ts';
import type { Handlers } from './context.ts';

export const agentEffects: Handlers<`agent.${string}`> = {
  // The protocols' libraries load only in a run that has an agent program.
  async 'agent.prompt'(effect, context) {
    const { promptProgram } = await import('./agent-prompt.ts');
    return promptProgram(effect, context);
  },

  async 'agent.forward'({ request, maxTokens }, { agents, signal }) {
    const held = agents.held.get(request);
    agents.forget(request);

    const outcome = await held?.send(maxTokens, signal);
    return { type: 'FORWARDED', bill: { usage: NO_USAGE }, ...outcome };
  },
};
