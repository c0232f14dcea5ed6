import { at, chartOf, LEAD } from '../../machines/shared/addresses.ts';
import {
  objectionsOf,
  type ReviewRound,
  reportOf,
  verdictOf,
} from '../../machines/shared/review.ts';
import { find, noteOf, runIs, settingsOf, the } from '../../machines/shared/select.ts';
import { headline } from '../../machines/shared/text.ts';
import type { View } from '../../machines/shared/view.ts';
import type { JournalRecord } from '../kernel/record.ts';

/** What people see of `--review`. */

/** The reviewer's name in events and in `status`. No teammate's name has a dot. */
export const REVIEWER = `${LEAD}.review`;

/** The charts bill the reviewer to the Lead, so only the actor that a record moved first tells them apart. */
export function isTheReviewers({ moves = [] }: JournalRecord): boolean {
  const [address] = moves.find(([moved]) => ['turn', 'call'].includes(chartOf(moved))) ?? [];
  return address?.includes(`:${REVIEWER}-`) ?? false;
}

export function isUnderReview(view: View): boolean {
  return find(view, at.finalReview) !== undefined;
}

function asSentence(title: string): string {
  return /[.!?:]$/.test(title) ? title : `${title}.`;
}

export function resultOf(round: Partial<ReviewRound>) {
  const { review } = round;
  const remarks = review?.remarks.map((one) => ({ ...one, title: asSentence(one.title.trim()) }));

  return {
    verdict: verdictOf(round),
    report: reportOf(round),
    objections: review && remarks ? objectionsOf({ ...review, remarks }) : [],
  } as const;
}

export interface ReviewStatus {
  /** It is `pending` while the run may yet review its latest work. */
  verdict: ReturnType<typeof verdictOf> | 'pending';
  report: string;
  objections: string[];
}

/** Null unless a review was asked for and there is something to review. */
export function reviewOf(view: View): ReviewStatus | null {
  const { tip } = the(view, 'merge-queue').context;
  if (!settingsOf(view).review || tip === the(view, 'run').context.base) return null;

  const last = noteOf(view, 'review');
  if (last?.commit === tip) return resultOf(last);
  if (runIs(view, 'finished')) return resultOf({});

  const report = isUnderReview(view)
    ? 'The reviewer has begun to read the result.'
    : 'The reviewer reads the result when the team has finished.';
  return { verdict: 'pending', report, objections: [] };
}

/** The verdict and the report, and then a line for each objection. */
export function reviewLines({ verdict, report, objections }: ReviewStatus): string[] {
  const count = `${objections.length} open ${objections.length === 1 ? 'finding' : 'findings'}`;
  const standing =
    verdict !== 'failed' && objections.length > 0 ? `${verdict}, with ${count}` : verdict;

  return [`${standing}. ${headline(report, 400)}`, ...objections];
}
