import { withEvent } from '../shared/with-event.ts';
import { meteredCallSetup } from './setup.ts';

export const meteredCallMachine = meteredCallSetup.createMachine({
  id: 'metered-call',
  description: "One model call of an agent program. Only the runtime's meter has the key.",
  context: ({ input }) => ({ ...input, reservation: null }),
  initial: 'queued',

  states: {
    queued: {
      description: 'In line at the limiter, while the meter holds its connection.',
      tags: ['queued', 'watching'],
      on: {
        GRANTED: { target: 'forwarding', actions: withEvent('hold') },
        SETTLED: { guard: 'runIsPaused', target: 'over', actions: 'reportRefusal' },
        CANCEL: 'over',
      },
    },

    forwarding: {
      description: 'In flight, with the output limit that was reserved. It is always paid for.',
      entry: 'forward',
      exit: 'pay',
      initial: 'awaited',
      on: { LOST: 'over' },
      states: {
        awaited: {
          description: 'The turn hears how it ends.',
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
          description: 'Its prompt is over, and its outcome must not count for the next.',
          on: { FORWARDED: '#metered-call.over' },
        },
      },
    },

    over: { description: 'It holds no reservation.', type: 'final' },
  },
});
