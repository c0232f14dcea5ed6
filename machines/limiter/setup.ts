import { assertEvent, assign, setup, stateIn } from 'xstate';
import { at } from '../shared/addresses.ts';
import { overrunOf, reserve, settle } from '../shared/ledger.ts';
import { type Directive, outbox, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { LimiterContext, LimiterEvent } from './types.ts';
import { capReached, OUT_OF_TIME } from './wording.ts';

/** The end of a run's time is kept for merging and checking what was already paid for. */
const LANDING_SHARE = 0.05;
const LONGEST_LANDING_MS = 5 * 60_000;

function landingTimeOf({ remainingMs }: Signal<'SET_DEADLINE'>): number {
  return Math.floor(Math.min((remainingMs ?? 0) * LANDING_SHARE, LONGEST_LANDING_MS));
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
    wasServed: (_, { served }: Signal<'SPENT'>) => served,
    hasNoDeadline: (_, { remainingMs }: Signal<'SET_DEADLINE'>) => remainingMs === null,
    hasTimeLeft: (_, { remainingMs }: Signal<'SET_DEADLINE'>) => (remainingMs ?? 0) > 0,
  },

  delays: {
    hold: ({ context }) => context.holdMs,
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

    pauseAtCap: outbox(({ context: { ledger }, event: { facts } }) => {
      const cap = facts.next && overrunOf(ledger, facts.next.worstCase, facts.next.caps);
      if (!facts.next || !cap) return [];

      return send(at.run, { type: 'PAUSE', reason: cap, message: capReached(cap, facts.next) });
    }),
    pauseForTime: outbox(() =>
      send(at.run, { type: 'PAUSE', reason: 'timeout', message: OUT_OF_TIME }),
    ),

    holdBackTime: assign({
      landingMs: (_, deadline: Signal<'SET_DEADLINE'>) => landingTimeOf(deadline),
    }),
    holdForTheLongest: assign({
      holdMs: ({ context }, { ms }: Signal<'THROTTLED'>) => Math.max(context.holdMs, ms),
    }),
    countHold: assign(({ context }) => ({ holdMs: 0, heldMs: context.heldMs + context.holdMs })),
    forgetHolds: assign({ heldMs: 0 }),
  },
});
