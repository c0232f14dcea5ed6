import { listed } from '../shared/addresses.ts';
import { providerOf } from '../shared/model-ids.ts';
import { find, hasTag, noteOf, settingsOf, the } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import { heardBy, mailFor } from './mail.ts';
import { learntTraitsOf, nextCallOf } from './next-call.ts';
import type { TurnContext, TurnFacts } from './types.ts';
import { isOutdated } from './window.ts';

export function taskBudgetLeft(view: View, member: string): number | null {
  const { taskBudget } = settingsOf(view);
  if (taskBudget === null) return null;

  const task = find(view, listed.taskOf(member));
  return task && hasTag(task, 'leased') ? taskBudget - task.context.spent : null;
}

export function turnFacts(view: View, context: TurnContext, event: { type: string }): TurnFacts {
  const { maxWaitMs, compactAt } = settingsOf(view);

  const isAboutACall = event.type === 'GRANTED' || event.type === 'FAULTED';
  const next = isAboutACall ? nextCallOf(view, context) : null;
  const mail = event.type === 'GRANTED' ? mailFor(view, context.agent) : [];

  return {
    calls: noteOf(view, 'calls', context.agent) ?? [],
    mail,
    heard: mail.length > 0 ? heardBy(view, context.agent) : null,
    now: view.clock,
    compactAt,
    next,
    wasOutdated: next !== null && isOutdated(context, next),
    traits: learntTraitsOf(view, context.model),
    learnt: noteOf(view, 'limits', context.model),
    maxWaitMs,
    heldMs: the(view, 'limiter').context.throttles[providerOf(context.model)]?.heldMs ?? 0,
    taskBudgetLeft: taskBudgetLeft(view, context.member),
  };
}
