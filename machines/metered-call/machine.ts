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
      on: {
        FORWARDED: [
          {
            guard: withEvent('wasThrottled'),
            target: 'over',
            actions: [withEvent('holdTheProvider'), withEvent('reportEnd')],
          },
          { target: 'over', actions: withEvent('reportEnd') },
        ],
        LOST: 'over',
        CANCEL: { actions: 'abortCall' },
      },
    },

    over: { description: 'It holds no reservation.', type: 'final' },
  },
});
