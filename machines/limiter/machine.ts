import { NEW_LEDGER } from '../shared/ledger.ts';
import { and, not, withEvent } from '../shared/with-event.ts';
import { limiterSetup } from './setup.ts';

export const limiterMachine = limiterSetup.createMachine({
  id: 'limiter',
  description: 'One gate for all model calls: reserve the worst case first, then call.',
  context: { ledger: NEW_LEDGER, holdMs: 0, heldMs: 0, landingMs: 0 },
  type: 'parallel',

  states: {
    calls: {
      description: 'Who may call the model now.',
      initial: 'open',
      on: {
        SPENT: { actions: withEvent('settle') },
        SET_DEADLINE: { description: 'A resumed run waits anew.', actions: 'forgetHolds' },
        THROTTLED: { target: '.holding', actions: withEvent('holdForTheLongest') },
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
            SPENT: {
              guard: withEvent('wasServed'),
              target: 'open',
              actions: [withEvent('settle'), 'forgetHolds'],
            },
          },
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
