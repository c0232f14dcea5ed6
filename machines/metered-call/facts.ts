import { traitsOf } from '../shared/prices.ts';
import { runIs, settingsOf } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import { taskBudgetLeft } from '../turn/facts.ts';
import type { MeteredCallContext, MeteredCallFacts } from './types.ts';

export function meteredCallFacts(view: View, call: MeteredCallContext): MeteredCallFacts {
  return {
    runIsPaused: runIs(view, 'paused'),
    traits: traitsOf(call.model, settingsOf(view)),
    taskBudgetLeft: taskBudgetLeft(view, call.member),
  };
}
