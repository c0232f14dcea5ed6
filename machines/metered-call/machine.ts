import { withEvent } from '../shared/with-event.ts';
import { meteredCallSetup } from './setup.ts';

export const meteredCallMachine = meteredCallSetup.createMachine({
  id: 'metered-call',
  description:
    'One model call of an agent program. It goes through the meter, a local proxy that holds the API key.',
  context: ({ input }) => ({ ...input, reservation: null }),
  initial: 'queued',

  states: {
    queued: {
      description: "Waits for the limiter, while the meter keeps the program's connection open.",
      tags: ['queued', 'watching'],
      on: {
        GRANTED: { target: 'forwarding', actions: withEvent('hold') },
        SETTLED: { guard: 'runIsPaused', target: 'over', actions: 'reportRefusal' },
        CANCEL: 'over',
      },
    },

    forwarding: {
      description:
        'The call is in flight, with the output limit that was reserved. It is paid for however it ends.',
      entry: 'forward',
      exit: 'pay',
      initial: 'awaited',
      on: { LOST: 'over' },
      states: {
        awaited: {
          description: "The program's turn will be told how the call ends.",
          on: {
            FORWARDED: [
              {
                guard: withEvent('wasThrottled'),
                target: '#metered-call.over',
                actions: [withEvent('holdTheProvider'), withEvent('reportEnd')],
              },
              { target: '#metered-call.over', actions: withEvent('reportEnd') },
            ],
            CANCEL: { target: 'cancelled', actions: 'abortCall' },
          },
        },
        cancelled: {
          description: "The prompt has ended, so the call's result is ignored.",
          on: { FORWARDED: '#metered-call.over' },
        },
      },
    },

    over: { description: 'The call has ended, and its reservation is released.', type: 'final' },
  },
});
