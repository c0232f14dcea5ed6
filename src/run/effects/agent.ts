import { at } from '../../../machines/shared/addresses.ts';
import { NO_USAGE } from '../../../machines/shared/model.ts';
import { find } from '../../../machines/shared/select.ts';
import { isIn } from '../../../machines/shared/view.ts';
import type { Handlers } from './context.ts';

export const agentEffects: Handlers<`agent.${string}`> = {
  // The protocols' libraries load only in a run that has an agent program.
  async 'agent.prompt'(effect, context) {
    // A prompt that was held in a stopped run may have been cancelled before it could start.
    const turn = find(context.view, at.agentTurn(effect.agent));
    if (!isIn(turn, 'prompting.working')) return { type: 'LOST' };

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
