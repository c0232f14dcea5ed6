import { setup } from 'xstate';
import { at, LEAD, RUNTIME } from '../shared/addresses.ts';
import { assign } from '../shared/assign.ts';
import {
  answer,
  type Directive,
  keep,
  mail,
  outbox,
  send,
  spawn,
  start,
} from '../shared/outbox.ts';
import { objectionsOf, type ReviewRound } from '../shared/review.ts';
import type { Signal } from '../shared/signals.ts';
import type { FinalReviewContext, FinalReviewEvent, FinalReviewInput } from './types.ts';
import { FAILURES, findings, REMINDER } from './wording.ts';

const ROUNDS_FOR_THE_LEAD = 2;

/** Each round has an agent of its own, so that each starts from nothing. */
const agentOf = ({ round }: FinalReviewInput) => `${LEAD}.review-${round}`;
const turnOf = (context: FinalReviewInput) => at.turn(agentOf(context));

function record(
  { round, commit, unread }: FinalReviewContext,
  end: Pick<ReviewRound, 'review' | 'failure'>,
) {
  return keep('review', { round, commit, ...(unread && { unread }), ...end });
}

export const finalReviewSetup = setup({
  types: {
    input: {} as FinalReviewInput,
    context: {} as FinalReviewContext,
    events: {} as FinalReviewEvent,
    emitted: {} as Directive,
  },

  guards: {
    isFromTheReviewer: ({ context }, { caller }: Signal<'SUBMIT_REVIEW'>) =>
      caller.agent === agentOf(context),
    hasObjections: (_, { review }: Signal<'SUBMIT_REVIEW'>) => objectionsOf(review).length > 0,
    leadHasARoundLeft: ({ context, event }) =>
      event.facts.hasModelLead && context.round - event.facts.earlierReviews <= ROUNDS_FOR_THE_LEAD,
    wasReminded: ({ context }) => context.wasReminded,
  },

  actions: {
    writeBrief: outbox(({ context }) => start({ kind: 'review.brief', commit: context.commit })),
    abandon: outbox(() => ({ type: 'abandon' })),
    startTurn: outbox(({ context, event }, { text }: Signal<'BRIEFED'>) => [
      spawn(turnOf(context), {
        agent: agentOf(context),
        member: LEAD,
        model: event.facts.model,
        team: null,
        owner: at.finalReview,
        profile: 'reviewer',
      }),
      send(turnOf(context), { type: 'TELL', text }),
      send(turnOf(context), { type: 'WAKE' }),
    ]),
    noteUnread: assign((_, { unread }: Signal<'BRIEFED'>) => (unread ? { unread } : {})),
    remind: outbox(({ context }) => [
      send(turnOf(context), { type: 'TELL', text: REMINDER }),
      send(turnOf(context), { type: 'WAKE' }),
    ]),
    markReminded: assign({ wasReminded: true }),
    stopTurn: outbox(({ context }) => send(turnOf(context), { type: 'STOP' })),
    closeTurn: outbox(({ context }) => send(turnOf(context), { type: 'CLOSE' })),

    keepReview: outbox(({ context }, { review, caller }: Signal<'SUBMIT_REVIEW'>) => [
      record(context, { review }),
      answer(caller, { accepted: true }),
    ]),
    tellLead: outbox((_, { review }: Signal<'SUBMIT_REVIEW'>) =>
      mail(LEAD, { type: 'error', from: RUNTIME, content: findings(review) }),
    ),
    keepFault: outbox(({ context }, { reason }: Signal<'TURN_FAILED'>) =>
      record(context, { failure: reason }),
    ),
    giveUp: outbox(({ context }, why: keyof typeof FAILURES) =>
      record(context, { failure: FAILURES[why] }),
    ),
  },
});
