import { type Address, at, chartOf, listed } from '../shared/addresses.ts';
import { dearestPriceOf } from '../shared/model.ts';
import { providerOf } from '../shared/model-ids.ts';
import { highestPremiumOf, traitsOf } from '../shared/prices.ts';
import { type Actor, all, find, runIs, settingsOf, tagged } from '../shared/select.ts';
import { isIn, type View } from '../shared/view.ts';
import { nextCallOf } from '../turn/next-call.ts';
import type { LimiterContext, LimiterFacts, Throttle, WaitingCall } from './types.ts';

/** Dollars cannot cap a model with no known price, so this does unless the user set a cap. */
export const UNPRICED_TOKEN_CAP = 10_000_000;

type Throttles = LimiterContext['throttles'];

/** The call that an actor in line is waiting to make. */
function callOf(view: View, address: Address) {
  if (chartOf(address) === 'metered-call') {
    const { context } = view.actor(address) as Actor<'metered-call'>;
    const traits = traitsOf(context.model, settingsOf(view));
    return { ...context, traits, cacheLifetime: '5m' as const, isMetered: true };
  }

  const { context } = view.actor(address) as Actor<'turn'>;
  return { ...nextCallOf(view, context), team: context.team, isMetered: false };
}

/** The providers that take no call now. */
function closedProviders(view: View, throttles: Throttles): Set<string> {
  const entries = Object.entries(throttles);
  if (entries.length === 0) return new Set();

  const calling = [...all(view, 'turn'), ...all(view, 'metered-call')].flatMap(
    ({ context: { reservation } }) => (reservation ? (reservation.provider ?? 'anthropic') : []),
  );
  const isClosed = ([name, { holdMs }]: [string, Throttle]) =>
    holdMs > 0 || calling.some((provider) => provider === name);
  return new Set(entries.filter(isClosed).map(([name]) => name));
}

function nextCall(view: View, { throttles }: LimiterContext): WaitingCall | null {
  const line = tagged(view, 'queued');
  if (line.length === 0) return null;

  const closed = closedProviders(view, throttles);
  const free = line.find(
    (one) => closed.size === 0 || !closed.has(providerOf(callOf(view, one).model)),
  );
  const address = free ?? (line[0] as Address);

  const settings = settingsOf(view);
  const call = callOf(view, address);
  const { model, traits, mostPrompt, maxTokens, team, isMetered } = call;
  const provider = providerOf(model);

  const scope = team ? find(view, at.approval(team))?.context.scope : undefined;
  const hasTeamBudget = scope !== undefined && settings.teamBudget !== null;
  // Nobody was warned of a model that an agent program chose.
  const isUnnamed = isMetered && settings.maxTokens === null;

  return {
    turn: address,
    model,
    worstCase: {
      usd: dearestPriceOf(call, traits) * highestPremiumOf(model),
      tokens: mostPrompt + maxTokens,
      team,
      ...(provider !== 'anthropic' && { provider }),
    },
    escapesABudget: !traits.price && (settings.budgetIsSet === true || hasTeamBudget || isUnnamed),
    isThrottled: free === undefined,
    caps: {
      budget: settings.budget,
      teamBudget: scope?.kind === 'team' ? (settings.teamBudget ?? scope.budget) : null,
      tokens: settings.maxTokens ?? (traits.price ? null : UNPRICED_TOKEN_CAP),
    },
  };
}

function paidWorkIsUnderWay(view: View): boolean {
  const isActing = (call: Actor<'call'>) => isIn(call, 'running', 'gated.judging');
  // A deferred task may be waiting for the very call that does not fit.
  const isMerging = (task: Actor<'task'>) => !isIn(task, 'integrating.deferred');
  return (
    all(view, 'task', listed.tasksIn('integrating')).some(isMerging) ||
    all(view, 'call').some(isActing)
  );
}

export function limiterFacts(
  view: View,
  context: LimiterContext,
  event: { type: string },
): LimiterFacts {
  const isAsked = event.type === 'SETTLED' && runIs(view, 'preparing', 'running');
  const next = isAsked ? nextCall(view, context) : null;

  return {
    next,
    concurrency: settingsOf(view).concurrency,
    paidWorkIsUnderWay: next !== null && context.ledger.inFlight === 0 && paidWorkIsUnderWay(view),
  };
}
