import { at, LEAD, RUNTIME, USER } from '../../machines/shared/addresses.ts';
import type { Notices } from '../../machines/shared/events.ts';
import { noteKey } from '../../machines/shared/notes.ts';
import type { ReviewRound } from '../../machines/shared/review.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { isTheReviewers, REVIEWER, resultOf } from './review.ts';

/**
 * The public events: those that charts publish, and those that are read from the rest of a record.
 * `npm run docs` copies these comments into docs/reference/events.md.
 */
export interface PublicNotices extends Notices {
  /** A round of `--review` began. The reviewer's events are from `lead.review`. */
  review_started: Record<never, never>;
  /** A round of `--review` ended. `objections` has a line for each finding. */
  review_finished: {
    round: number;
    commit: string;
    verdict: 'passed' | 'failed' | 'incomplete';
    report: string;
    objections: string[];
  };
}

export type PublicNotice<T extends keyof PublicNotices = keyof PublicNotices> = {
  [Type in T]: { type: Type; from: string; task?: string } & PublicNotices[Type];
}[T];

/** After one of these, the task is no longer in its teammate's hands. */
export const ENDS_A_LEASE: ReadonlySet<string> = new Set([
  'task_result',
  'task_failed',
  'task_returned',
  'task_cancelled',
]);

const OF_A_TURN = new Set(['model_call', 'task_progress', 'call_denied', 'waiting', 'compacted']);

/** Who acted, where the charts name the one on whose behalf it was done. */
function authorOf({ type, from }: PublicNotice, record: JournalRecord): string {
  if (from === LEAD && OF_A_TURN.has(type) && isTheReviewers(record)) return REVIEWER;

  const isForACatchUp =
    from === USER &&
    type === 'tasks_created' &&
    record.notices?.some((other) => other.type === 'catch_up_failed');
  return isForACatchUp ? RUNTIME : from;
}

function reviewNotices({ moves = [], notes }: JournalRecord): PublicNotice[] {
  const notices: PublicNotice[] = [];

  const ended = notes?.[noteKey('review')] as ReviewRound | undefined;
  if (ended) {
    const { round, commit } = ended;
    notices.push({ type: 'review_finished', from: REVIEWER, round, commit, ...resultOf(ended) });
  }
  if (moves.some(([address, event]) => address === at.finalReview && event === 'OPEN')) {
    notices.push({ type: 'review_started', from: REVIEWER });
  }
  return notices;
}

/** The stored notices come first, so that each keeps its position, and with that its id. */
export function noticesOf(record: JournalRecord): PublicNotice[] {
  const stored = (record.notices ?? []).map((notice) => {
    const from = authorOf(notice, record);
    return from === notice.from ? notice : { ...notice, from };
  });
  return [...stored, ...reviewNotices(record)];
}
