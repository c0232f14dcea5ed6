import { NEW_LEDGER } from '../shared/ledger.ts';
import { and, not, withEvent } from '../shared/with-event.ts';
import { limiterSetup } from './setup.ts';

export const limiterMachine = limiterSetup.createMachine({
  id: 'limiter',
  description:
    "Grants every model call, after reserving the most that it can cost against the run's caps.",
  context: { ledger: NEW_LEDGER, throttles: {}, landingMs: 0 },
  type: 'parallel',

  states: {
    calls: {
      description: 'Calls start in the order asked, while they fit every cap.',
      initial: 'open',
      on: {
        SPENT: [
          {
            guard: withEvent('probeWasServed'),
            actions: [withEvent('settle'), withEvent('liftThrottle')],
          },
          { actions: withEvent('settle') },
        ],
        UNMETERED: {
          description: 'An agent program calls its provider itself, so the cost is unknown.',
          actions: 'markUnpriced',
        },
        SET_DEADLINE: {
          description:
            'After a resume, the time already spent waiting for a provider is forgotten.',
          actions: 'forgetHolds',
        },
        THROTTLED: { target: '.holding', actions: withEvent('holdForTheLongest') },
        SETTLED: [
          {
            guard: and([
              'hasAFreeSlot',
              'providerTakesACall',
              'budgetCanCountIt',
              'worstCaseFits',
              not('timeIsHeldBack'),
            ]),
            actions: ['reserve', 'grant'],
          },
          {
            description:
              'The next call would pass a cap. The run pauses once the work that is already paid for has ended.',
            guard: and([
              'someoneIsInLine',
              'nothingIsInFlight',
              not(and(['budgetCanCountIt', 'worstCaseFits'])),
              not('paidWorkIsUnderWay'),
            ]),
            actions: 'pauseAtCap',
          },
        ],
      },
      states: {
        open: { description: 'No provider is throttled.' },
        holding: {
          description: 'A provider has asked for a pause, and gets no calls until its timer ends.',
          always: { guard: not('aProviderIsOnHold'), target: 'probing' },
          on: { HOLD_OVER: { actions: withEvent('countHold') } },
        },
        probing: {
          description:
            'The pause is over. The provider gets one call at a time until one succeeds.',
          always: { guard: not('aProviderIsThrottled'), target: 'open' },
        },
      },
    },

    time: {
      description: 'The cap on running time.',
      initial: 'unlimited',
      on: {
        SET_DEADLINE: [
          { guard: withEvent('hasNoDeadline'), target: '.unlimited' },
          {
            guard: withEvent('hasTimeLeft'),
            target: '.counting',
            actions: withEvent('holdBackTime'),
          },
          { target: '.expired' },
        ],
      },
      states: {
        unlimited: { description: 'The run has no timeout.' },
        counting: { description: 'Running time counts down.', after: { timeToWork: 'landing' } },
        landing: {
          description:
            'Time is nearly up. No new call starts, so that finished work can still be merged.',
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
