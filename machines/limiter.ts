import { and, assign, not, setup, stateIn } from 'xstate';
import type { LimiterFacts } from './facts/limiter.ts';
import { at } from './vocabulary/addresses.ts';
import { type Ledger, NEW_LEDGER, overrunOf, reserve, settle } from './vocabulary/ledger.ts';
import { as, type Directive, outbox, send } from './vocabulary/outbox.ts';
import type { Delivered } from './vocabulary/signals.ts';
import { capReached, OUT_OF_TIME } from './wording/run.ts';

/** The end of a run's time is kept for merging and checking what was already paid for. */
const LANDING_SHARE = 0.05;
const LONGEST_LANDING_MS = 5 * 60_000;

function landingTimeOf(event: LimiterEvent): number {
  const remainingMs = as(event, 'SET_DEADLINE').remainingMs ?? 0;
  return Math.floor(Math.min(remainingMs * LANDING_SHARE, LONGEST_LANDING_MS));
}

export interface LimiterContext {
  ledger: Ledger;
  holdMs: number;
  /** How long the team has been held since a call was last served, or the run was resumed. */
  heldMs: number;
  landingMs: number;
}

export type LimiterEvent = Delivered<
  'SETTLED' | 'SPENT' | 'THROTTLED' | 'SET_DEADLINE',
  LimiterFacts
>;

export const limiterMachine = setup({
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
    wasServed: ({ event }) => as(event, 'SPENT').served,
    hasNoDeadline: ({ event }) => as(event, 'SET_DEADLINE').remainingMs === null,
    hasTimeLeft: ({ event }) => (as(event, 'SET_DEADLINE').remainingMs ?? 0) > 0,
  },

  delays: {
    hold: ({ context }) => context.holdMs,
    timeToWork: ({ event }) => (as(event, 'SET_DEADLINE').remainingMs ?? 0) - landingTimeOf(event),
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
    settle: assign({ ledger: ({ context, event }) => settle(context.ledger, as(event, 'SPENT')) }),

    pauseAtCap: outbox(({ context: { ledger }, event: { facts } }) => {
      const cap = facts.next && overrunOf(ledger, facts.next.worstCase, facts.next.caps);
      if (!facts.next || !cap) return [];

      return send(at.run, { type: 'PAUSE', reason: cap, message: capReached(cap, facts.next) });
    }),
    pauseForTime: outbox(() =>
      send(at.run, { type: 'PAUSE', reason: 'timeout', message: OUT_OF_TIME }),
    ),

    holdBackTime: assign({ landingMs: ({ event }) => landingTimeOf(event) }),
    holdForTheLongest: assign({
      holdMs: ({ context, event }) => Math.max(context.holdMs, as(event, 'THROTTLED').ms),
    }),
    countHold: assign(({ context }) => ({ holdMs: 0, heldMs: context.heldMs + context.holdMs })),
    forgetHolds: assign({ heldMs: 0 }),
  },
}).createMachine({
  id: 'limiter',
  description: 'One gate for all model calls: reserve the worst case first, then call.',
  context: { ledger: NEW_LEDGER, holdMs: 0, heldMs: 0, landingMs: 0 },
  type: 'parallel',

  states: {
    calls: {
      description: 'Who may call the model now.',
      initial: 'open',
      on: {
        SPENT: { actions: 'settle' },
        SET_DEADLINE: { description: 'A resumed run waits anew.', actions: 'forgetHolds' },
        THROTTLED: { target: '.holding', actions: 'holdForTheLongest' },
        SETTLED: {
          description: 'A call that does not fit aborts nothing: what is paid for lands first.',
          guard: and([
            'someoneIsInLine',
            'nothingIsInFlight',
            not('worstCaseFits'),
            not('paidWorkIsUnderWay'),
          ]),
          actions: 'pauseAtCap',
        },
      },
      states: {
        open: {
          description: 'Calls start in the order asked, while they fit every cap.',
          on: {
            SETTLED: {
              guard: and(['hasAFreeSlot', 'worstCaseFits', not('timeIsHeldBack')]),
              actions: ['reserve', 'grant'],
            },
          },
        },
        holding: {
          description: 'The provider asked for a pause, so nobody calls.',
          after: { hold: { target: 'probing', actions: 'countHold' } },
        },
        probing: {
          description: 'One call at a time, until one is served.',
          on: {
            SETTLED: {
              guard: and(['nothingIsInFlight', 'worstCaseFits', not('timeIsHeldBack')]),
              actions: ['reserve', 'grant'],
            },
            SPENT: { guard: 'wasServed', target: 'open', actions: ['settle', 'forgetHolds'] },
          },
        },
      },
    },

    time: {
      description: 'The cap on running time.',
      initial: 'unlimited',
      on: {
        SET_DEADLINE: [
          { guard: 'hasNoDeadline', target: '.unlimited' },
          { guard: 'hasTimeLeft', target: '.counting', actions: 'holdBackTime' },
          { target: '.expired' },
        ],
      },
      states: {
        unlimited: { description: 'The run has no timeout.' },
        counting: { description: 'Running time counts down.', after: { timeToWork: 'landing' } },
        landing: {
          description: 'No new call starts, so that what is paid for can land in time.',
          after: { timeToLand: 'expired' },
          on: {
            SETTLED: {
              guard: and(['someoneIsInLine', 'nothingIsInFlight', not('paidWorkIsUnderWay')]),
              target: 'expired',
            },
          },
        },
        expired: { description: 'The time is used up.', entry: 'pauseForTime' },
      },
    },
  },
});
