import { NEW_LEDGER } from '../shared/ledger.ts';
import { and, not, withEvent } from '../shared/with-event.ts';
import { limiterSetup } from './setup.ts';

export const limiterMachine = limiterSetup.createMachine({
  id: 'limiter',
  description: 'One gate for all model calls: reserve the worst case first, then call.',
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
        SET_DEADLINE: { description: 'A resumed run waits anew.', actions: 'forgetHolds' },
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
            description: 'A call that does not fit aborts nothing: what is paid for lands first.',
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
          description: 'A provider asked for a pause, so nobody calls it. Each has its own timer.',
          always: { guard: not('aProviderIsOnHold'), target: 'probing' },
          on: { HOLD_OVER: { actions: withEvent('countHold') } },
        },
        probing: {
          description: 'A provider that was held gets one call at a time, until one is served.',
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
