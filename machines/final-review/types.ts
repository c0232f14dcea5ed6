import type { Delivered } from '../shared/signals.ts';

export interface FinalReviewInput {
  round: number;
  commit: string;
}

export interface FinalReviewContext extends FinalReviewInput {
  wasReminded: boolean;
}

export interface FinalReviewFacts {
  model: string;
  hasModelLead: boolean;
}

export type FinalReviewEvent = Delivered<
  'OPEN' | 'BRIEFED' | 'SUBMIT_REVIEW' | 'TURN_ENDED' | 'TURN_FAILED' | 'TURN_STOPPED' | 'CANCEL',
  FinalReviewFacts
>;
