import type { Delivered } from '../shared/signals.ts';

export interface FinalReviewInput {
  round: number;
  commit: string;
}

export interface FinalReviewContext extends FinalReviewInput {
  wasReminded: boolean;
  unread?: string[] | undefined;
}

export interface FinalReviewFacts {
  model: string;
  hasModelLead: boolean;
  /** A run that is continued gives the Lead its rounds anew. */
  earlierReviews: number;
}

export type FinalReviewEvent = Delivered<
  'OPEN' | 'BRIEFED' | 'SUBMIT_REVIEW' | 'TURN_ENDED' | 'TURN_FAILED' | 'TURN_STOPPED' | 'CANCEL',
  FinalReviewFacts
>;
