import { and, withEvent } from '../shared/with-event.ts';
import { finalReviewSetup } from './setup.ts';

export const finalReviewMachine = finalReviewSetup.createMachine({
  id: 'final-review',
  description:
    "One round of --review, in which a reviewer with a fresh context compares the run's result with its goal.",
  context: ({ input }) => ({ ...input, wasReminded: false }),
  initial: 'requested',

  states: {
    requested: {
      description: 'The team has finished, and the branch has changed since the last review.',
      on: { OPEN: 'briefing' },
    },

    briefing: {
      description:
        "The reviewer's first message is built from the goal, the changed tests and the diff.",
      tags: 'moving',
      entry: 'writeBrief',
      on: {
        BRIEFED: { target: 'reading', actions: [withEvent('noteUnread'), withEvent('startTurn')] },
        CANCEL: { target: 'over', actions: ['abandon', { type: 'giveUp', params: 'stopped' }] },
      },
    },

    reading: {
      description:
        'The reviewer reads. Objections go to the Lead in the first two rounds, and after that only into the report.',
      tags: 'moving',
      on: {
        SUBMIT_REVIEW: [
          {
            guard: and(['isFromTheReviewer', 'hasObjections', 'leadHasARoundLeft']),
            target: 'stopping',
            actions: [withEvent('keepReview'), withEvent('tellLead')],
          },
          {
            guard: withEvent('isFromTheReviewer'),
            target: 'stopping',
            actions: withEvent('keepReview'),
          },
        ],
        TURN_ENDED: [
          {
            guard: 'wasReminded',
            target: 'stopping',
            actions: { type: 'giveUp', params: 'silent' },
          },
          { actions: ['remind', 'markReminded'] },
        ],
        TURN_FAILED: { target: 'stopping', actions: withEvent('keepFault') },
        CANCEL: { target: 'stopping', actions: { type: 'giveUp', params: 'stopped' } },
      },
    },

    stopping: {
      description:
        "The reviewer's turn is being stopped. A model call in flight is still paid for.",
      tags: 'moving',
      entry: 'stopTurn',
      on: { TURN_STOPPED: { target: 'over', actions: 'closeTurn' } },
    },

    over: {
      description: 'The review, or the reason why there is none, is stored with the run.',
      type: 'final',
    },
  },
});
