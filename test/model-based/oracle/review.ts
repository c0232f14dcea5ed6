import { type Agent, isCalling, newAgent, post, type State, stopTurn, type Tool } from './state.ts';

/** `--review`: a fresh agent reads each new result, and the Lead hears of two rounds at most. */

export const isReviewer = ({ name }: Agent) => name.startsWith('lead.review');

export function isReviewing({ review }: State): boolean {
  return (
    review !== null &&
    (review.step !== 'over' || Boolean(review.reviewer && isCalling(review.reviewer)))
  );
}

export function startReview(s: State): void {
  s.review = { step: 'brief', wasReminded: false };
  s.reviews += 1;
  s.hasUnreviewedWork = false;
}

export function briefEnds(s: State): void {
  const reviewer: Agent = { ...newAgent(`lead.review-${s.reviews}`), turn: 'wants the model' };

  s.subagents.push(reviewer);
  s.review = { step: 'reading', wasReminded: false, reviewer };
}

export function endReview({ review }: State): void {
  if (!review || review.step === 'over') return;

  review.step = 'over';
  if (review.reviewer) stopTurn(review.reviewer);
}

export function reviewerFallsSilent(s: State, reviewer: Agent): void {
  if (s.review?.wasReminded === false) {
    s.review.wasReminded = true;
    reviewer.turn = 'wants the model';
  } else {
    endReview(s);
  }
}

export const submitReview: Tool = (s, call) => {
  if (s.review?.step !== 'reading' || call.by !== s.review.reviewer?.name) return false;

  if (!call.input.goal_is_met && s.reviews <= 2) post(s.lead, 'error', 'runtime', 'now');
  call.step = 'ok';
  endReview(s);
  return true;
};
