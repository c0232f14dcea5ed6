import { chartOf } from '../shared/addresses.ts';
import type { WaitingCall } from './types.ts';

export const OUT_OF_TIME =
  'The run has used its time. Go on with `partitur resume --timeout DURATION`, counting the time already used.';

export function capReached(cap: 'budget' | 'team_budget' | 'tokens', next: WaitingCall): string {
  const { caps, worstCase } = next;
  const cost = `The next model call could cost $${worstCase.usd.toFixed(2)}`;

  if (cap === 'budget') {
    return `${cost}, which would pass the budget of $${caps.budget.toFixed(2)}. Raise it with \`partitur resume --budget USD\`.`;
  }
  if (cap === 'team_budget') {
    return `${cost}, which would pass its team's budget of $${caps.teamBudget?.toFixed(2)}. Raise it with \`partitur resume --team-budget USD\`.`;
  }
  return `The next model call could pass the cap of ${caps.tokens} tokens. Raise it with \`partitur resume --max-tokens N\`.`;
}

export function cannotCount({ model, turn }: WaitingCall): string {
  if (chartOf(turn) === 'metered-call') {
    return `An agent program wants to call ${model}, which has no known price. Add one to "prices" in partitur.json, then run \`partitur trust\` and \`partitur resume\`.`;
  }
  return `The budget cannot count a call of ${model}, which has no known price. Name one that has with \`partitur resume --model ID\`, or stop its teammate.`;
}
