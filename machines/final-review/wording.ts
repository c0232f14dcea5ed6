import { type GoalReview, objectionsOf } from '../shared/review.ts';
import { clip } from '../shared/text.ts';

export const REMINDER = 'Words alone do not end a review. Call submit_review.';

export const FAILURES = {
  silent: 'The reviewer handed nothing in.',
  stopped: 'The run was stopped during the review.',
};

export function findings(review: GoalReview): string {
  const objections = clip(objectionsOf(review).join('\n'), 16_000);
  return `A reviewer read the result against the goal. Create tasks for what is right in this, and tell the user why you leave the rest. When you are done, sum up the whole run again.\n${objections}\n\nIts report: ${clip(review.report, 4_000)}`;
}
