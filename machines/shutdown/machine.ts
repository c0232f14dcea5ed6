import { and, withEvent } from '../shared/with-event.ts';
import { shutdownSetup } from './setup.ts';

export const shutdownMachine = shutdownSetup.createMachine({
  id: 'shutdown',
  description:
    'One request that a teammate stop. If the teammate does not answer by the deadline, it is stopped anyway.',
  context: ({ input }) => ({ ...input }),
  initial: 'pending',

  states: {
    pending: {
      description: 'The teammate takes no new task, and reads the request in its next model call.',
      tags: 'moving',
      after: { grace: 'forced' },
      on: {
        OPEN: [{ guard: 'runIsClosing', target: 'forced' }, { actions: 'ask' }],
        CONSENT: 'approved',
        RESPOND: [
          {
            guard: and(['isFromTheAddressee', 'approves']),
            target: 'approved',
            actions: withEvent('acknowledge'),
          },
          {
            guard: and(['isFromTheAddressee', 'mayBeRejected']),
            target: 'rejected',
            actions: [withEvent('acknowledge'), withEvent('reportRejection')],
          },
          { guard: withEvent('isFromTheAddressee'), actions: withEvent('refuseRejection') },
        ],
        INSIST: [
          { guard: 'runIsClosing', target: 'forced' },
          { guard: withEvent('outranksTheLead'), actions: withEvent('makeBinding') },
        ],
      },
    },

    approved: {
      description: 'The teammate agreed, finished its task, or was idle.',
      type: 'final',
      entry: { type: 'dismiss', params: 'approved' },
    },

    rejected: {
      description: 'The teammate goes on, and the Lead hears why.',
      type: 'final',
    },

    forced: {
      description: 'Commands are killed, the work is saved and the task returns to the board.',
      type: 'final',
      entry: { type: 'dismiss', params: 'forced' },
    },
  },
});
