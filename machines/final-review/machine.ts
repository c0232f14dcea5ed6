import { and, withEvent } from '../shared/with-event.ts';
import { finalReviewSetup } from './setup.ts';

export const finalReviewMachine = finalReviewSetup.createMachine({
  id: 'final-review',
  description:
    "One round of --review: a reviewer with a fresh context holds the run's result against its goal.",
  context: ({ input }) => ({ ...input, wasReminded: false }),
  initial: 'requested',

  states: {
    requested: {
      description: 'Nobody else can move, and the tip is new.',
      on: { OPEN: 'briefing' },
    },

    briefing: {
      description: 'The goal, the changed tests and the diff make its first message.',
      tags: 'moving',
      entry: 'writeBrief',
      on: {
        BRIEFED: { target: 'reading', actions: [withEvent('noteUnread'), withEvent('startTurn')] },
        CANCEL: { target: 'over', actions: ['abandon', { type: 'giveUp', params: 'stopped' }] },
      },
    },

    reading: {
      description:
        'Objections go to the Lead in the first two rounds. The last ones go in the report.',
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
      description: 'A call in flight is cut short, and still paid for.',
      tags: 'moving',
      entry: 'stopTurn',
      on: { TURN_STOPPED: { target: 'over', actions: 'closeTurn' } },
    },

    over: { description: 'Its verdict is kept with the run.', type: 'final' },
  },
});
