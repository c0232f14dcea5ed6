import { withEvent } from '../shared/with-event.ts';
import { subagentSetup } from './setup.ts';

export const subagentMachine = subagentSetup.createMachine({
  id: 'subagent',
  description: 'A one-shot, read-only agent. It returns a summary and is gone.',
  context: ({ input }) => ({ ...input }),
  initial: 'requested',

  states: {
    requested: {
      description: 'Only a member may start one, so subagents cannot nest.',
      on: {
        TELL: [
          { guard: 'callerIsAMember', target: 'working', actions: withEvent('startTurn') },
          { target: 'gone', actions: { type: 'fail', params: 'notOffered' } },
        ],
      },
    },

    working: {
      description: "The subagent's turn runs, with its caller's read access and budget.",
      on: {
        TURN_ENDED: { target: 'gone', actions: [withEvent('returnSummary'), 'closeTurn'] },
        TURN_FAILED: { target: 'gone', actions: [withEvent('returnFailure'), 'closeTurn'] },
        CANCEL: {
          target: 'stopping',
          actions: ['stopTurn', { type: 'fail', params: 'interrupted' }],
        },
      },
    },

    stopping: {
      description: 'Its turn is being stopped. A model call in flight is still paid for.',
      tags: 'moving',
      on: { TURN_STOPPED: { target: 'gone', actions: 'closeTurn' } },
    },

    gone: { description: 'Nothing of it remains but its transcript.', type: 'final' },
  },
});
