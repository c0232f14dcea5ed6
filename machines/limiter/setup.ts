import { assertEvent, enqueueActions, setup, stateIn } from 'xstate';
import { at } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import { overrunOf, reserve, settle } from '../shared/ledger.ts';
import { providerOf } from '../shared/model-ids.ts';
import { type Directive, outbox, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { LimiterContext, LimiterEvent } from './types.ts';
import { cannotCount, capReached, OUT_OF_TIME } from './wording.ts';

/** The end of a run's time is kept for merging and checking what was already paid for. */
const LANDING_SHARE = 0.05;
const LONGEST_LANDING_MS = 5 * 60_000;

function landingTimeOf({ remainingMs }: Signal<'SET_DEADLINE'>): number {
  return Math.floor(Math.min((remainingMs ?? 0) * LANDING_SHARE, LONGEST_LANDING_MS));
}

function payee({ reservation }: Signal<'SPENT'>) {
  return reservation.provider ?? 'anthropic';
}

export const limiterSetup = setup({
  types: {
    context: {} as LimiterContext,
    events: {} as LimiterEvent,
    emitted: {} as Directive,
  },

  guards: {
    someoneIsInLine: ({ event }) => event.facts.next !== null,
    hasAFreeSlot: ({ context, event }) => context.ledger.inFlight < event.facts.concurrency,
    nothingIsInFlight: ({ context }) => context.ledger.inFlight === 0,
    paidWorkIsUnderWay: ({ event }) => event.facts.paidWorkIsUnderWay,
    timeIsHeldBack: stateIn({ time: 'landing' }),
    worstCaseFits: ({ context, event: { facts } }) =>
      facts.next !== null &&
      overrunOf(context.ledger, facts.next.worstCase, facts.next.caps) === null,
    budgetCanCountIt: ({ event }) => !event.facts.next?.escapesABudget,
    providerTakesACall: ({ event }) => !event.facts.next?.isThrottled,
    aProviderIsOnHold: ({ context }) =>
      Object.values(context.throttles).some(({ holdMs }) => holdMs > 0),
    aProviderIsThrottled: ({ context }) => Object.keys(context.throttles).length > 0,
    probeWasServed: ({ context }, spent: Signal<'SPENT'>) =>
      spent.served && context.throttles[payee(spent)]?.holdMs === 0,
    hasNoDeadline: (_, { remainingMs }: Signal<'SET_DEADLINE'>) => remainingMs === null,
    hasTimeLeft: (_, { remainingMs }: Signal<'SET_DEADLINE'>) => (remainingMs ?? 0) > 0,
  },

  delays: {
    timeToWork: ({ event }) => {
      assertEvent(event, 'SET_DEADLINE');
      return (event.remainingMs ?? 0) - landingTimeOf(event);
    },
    timeToLand: ({ context }) => context.landingMs,
  },

  actions: {
    reserve: assign({
      ledger: ({ context, event: { facts } }) =>
        facts.next ? reserve(context.ledger, facts.next.worstCase) : context.ledger,
    }),
    grant: outbox(({ event: { facts } }) =>
      facts.next
        ? send(facts.next.turn, { type: 'GRANTED', reservation: facts.next.worstCase })
        : [],
    ),
    settle: assign({
      ledger: ({ context }, spent: Signal<'SPENT'>) => settle(context.ledger, spent),
    }),
    markUnpriced: assign({ ledger: ({ context }) => ({ ...context.ledger, unpriced: true }) }),

    pauseAtCap: outbox(({ context: { ledger }, event }) => {
      const { next } = event.facts;
      if (next?.escapesABudget) {
        return send(at.run, { type: 'PAUSE', reason: 'budget', message: cannotCount(next) });
      }

      const cap = next && overrunOf(ledger, next.worstCase, next.caps);
      return cap
        ? send(at.run, { type: 'PAUSE', reason: cap, message: capReached(cap, next) })
        : [];
    }),
    pauseForTime: outbox(() =>
      send(at.run, { type: 'PAUSE', reason: 'timeout', message: OUT_OF_TIME }),
    ),

    holdBackTime: assign({
      landingMs: (_, deadline: Signal<'SET_DEADLINE'>) => landingTimeOf(deadline),
    }),

    holdForTheLongest: enqueueActions(
      ({ context: { throttles }, enqueue }, { ms, model }: Signal<'THROTTLED'>) => {
        const provider = providerOf(model);
        const { holdMs: before = 0, heldMs = 0 } = throttles[provider] ?? {};
        const holdMs = Math.max(before, ms, 1);

        enqueue.assign({ throttles: { ...throttles, [provider]: { holdMs, heldMs } } });
        // A timer replaces the one with its id. It gets its facts when it fires.
        const over = { type: 'HOLD_OVER', provider } as LimiterEvent;
        enqueue.raise(over, { id: `hold.${provider}`, delay: holdMs });
      },
    ),
    countHold: assign({
      throttles: ({ context: { throttles } }, { provider }: Signal<'HOLD_OVER'>) => {
        const { holdMs = 0, heldMs = 0 } = throttles[provider] ?? {};
        return { ...throttles, [provider]: { holdMs: 0, heldMs: heldMs + holdMs } };
      },
    }),
    liftThrottle: assign({
      throttles: ({ context }, spent: Signal<'SPENT'>) => {
        const { [payee(spent)]: _, ...others } = context.throttles;
        return others;
      },
    }),
    forgetHolds: assign({
      throttles: ({ context }) =>
        Object.fromEntries(
          Object.entries(context.throttles).map(([name, one]) => [name, { ...one, heldMs: 0 }]),
        ),
    }),
  },
});
