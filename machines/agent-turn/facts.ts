import { accessOf } from '../call/facts.ts';
import { listed } from '../shared/addresses.ts';
import { agentProgramOf } from '../shared/agents.ts';
import { traitsOf } from '../shared/prices.ts';
import { noteOf, runIs, settingsOf, the } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import { taskBudgetLeft } from '../turn/facts.ts';
import { mailFor } from '../turn/mail.ts';
import type { AgentTurnContext, AgentTurnEvent, AgentTurnFacts } from './types.ts';

export function agentTurnFacts(
  view: View,
  { member, model }: AgentTurnContext,
  event: AgentTurnEvent,
): AgentTurnFacts {
  const settings = settingsOf(view);
  const { task, place, gateIsOpen } = accessOf(view, member);

  return {
    unheard: noteOf(view, 'unheard', member) ?? [],
    mail: event.type === 'SETTLED' ? mailFor(view, member) : [],
    runIsGoing: runIs(view, 'running'),
    task,
    place: place ?? { tip: the(view, 'merge-queue').context.tip },
    mayWrite: gateIsOpen && place !== null && 'lease' in place,
    meteredCalls: view.under(listed.meteredCallsOf(member)),
    maxOutput: event.type === 'CALL_MODEL' ? traitsOf(event.model, settings).maxOutput : 0,
    maxTurns: agentProgramOf(model, settings)?.signIn ? (settings.maxTurns ?? 0) : null,
    maxWaitMs: settings.maxWaitMs,
    taskBudgetLeft: taskBudgetLeft(view, member),
  };
}
