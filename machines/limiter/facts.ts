import { type Address, at, listed } from '../shared/addresses.ts';
import { NO_USAGE, priceOf, tokensOf } from '../shared/model.ts';
import { type Actor, all, find, runIs, settingsOf, tagged } from '../shared/select.ts';
import { isIn, type View } from '../shared/view.ts';
import { nextCallOf } from '../turn/next-call.ts';
import type { TurnContext } from '../turn/types.ts';
import type { LimiterFacts, NextCall } from './types.ts';

/** Dollars cannot cap a model with no known price, so this does unless the user set a cap. */
export const UNPRICED_TOKEN_CAP = 10_000_000;

function nextCall(view: View, address: Address, turn: TurnContext): NextCall {
  const settings = settingsOf(view);
  const { traits, mostPrompt, maxTokens } = nextCallOf(view, turn);

  // Writing to the cache is the dearest thing that can happen to an input token.
  const usage = { ...NO_USAGE, cacheWrite: mostPrompt, output: maxTokens };
  const scope = turn.team ? find(view, at.approval(turn.team))?.context.scope : undefined;

  return {
    turn: address,
    worstCase: { usd: priceOf(usage, traits) ?? 0, tokens: tokensOf(usage), team: turn.team },
    caps: {
      budget: settings.budget,
      teamBudget: scope?.kind === 'team' ? (settings.teamBudget ?? scope.budget) : null,
      tokens: settings.maxTokens ?? (traits.price ? null : UNPRICED_TOKEN_CAP),
    },
  };
}

function paidWorkIsUnderWay(view: View): boolean {
  const isActing = (call: Actor<'call'>) => isIn(call, 'running', 'gated.judging');
  return view.under(listed.tasksIn('integrating')).length > 0 || all(view, 'call').some(isActing);
}

export function limiterFacts(view: View, _context: unknown, event: { type: string }): LimiterFacts {
  const [first] = tagged(view, 'queued');
  const isAsked = event.type === 'SETTLED' && runIs(view, 'preparing', 'running');
  const turn = first && isAsked ? find<'turn'>(view, first) : undefined;

  return {
    next: first && turn ? nextCall(view, first, turn.context) : null,
    concurrency: settingsOf(view).concurrency,
    paidWorkIsUnderWay: turn !== undefined && paidWorkIsUnderWay(view),
  };
}
