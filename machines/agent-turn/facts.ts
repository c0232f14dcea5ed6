import { accessOf } from '../call/facts.ts';
import { at, listed } from '../shared/addresses.ts';
import { agentProgramOf } from '../shared/agents.ts';
import { traitsOf } from '../shared/prices.ts';
import { noteOf, runIs, settingsOf, the } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import { taskBudgetLeft } from '../turn/facts.ts';
import { mailFor } from '../turn/mail.ts';
import type { AgentTurnContext, AgentTurnEvent, AgentTurnFacts } from './types.ts';

function freePosition(view: View, member: string): number {
  let position = 0;
  while (view.actor(at.call(member, position)) || view.actor(at.meteredCall(member, position))) {
    position += 1;
  }
  return position;
}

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
    freePosition: freePosition(view, member),
    maxOutput: event.type === 'CALL_MODEL' ? traitsOf(event.model, settings).maxOutput : 0,
    maxTurns: agentProgramOf(model, settings)?.signIn ? (settings.maxTurns ?? 0) : null,
    maxWaitMs: settings.maxWaitMs,
    taskBudgetLeft: taskBudgetLeft(view, member),
  };
}
