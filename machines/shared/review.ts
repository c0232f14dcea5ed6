import { listOf } from './text.ts';

/** Worst first. */
export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;

export type Severity = (typeof SEVERITIES)[number];

export function rankOf(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

/** The least severity that fails a review, unless the user names another. */
export const FAIL_ON = 'high';

/** What one reviewer says of one place. The file, the line and the evidence are known to exist. */
export interface Remark {
  file: string;
  line: number;
  /** Which side of the change has the line. Only removed code is on the base. */
  side: 'head' | 'base';
  severity: Severity;
  title: string;
  explanation: string;
  evidence: string;
  /** The first and the last line that the evidence quotes. */
  span: [number, number];
}

export interface Review {
  report: string;
  remarks: Remark[];
}

/** A review of all that a run merged, against its goal. */
export interface GoalReview extends Review {
  goalIsMet: boolean;
  specialCasesTests: boolean;
}

/** The latest round of `--review`. With no `review`, `failure` says why there is none. */
export interface ReviewRound {
  round: number;
  commit: string;
  review?: GoalReview;
  failure?: string;
  /** The files whose changes the reviewer was not sent whole. */
  unread?: string[];
}

function fails({ goalIsMet, specialCasesTests, remarks }: GoalReview): boolean {
  const isGrave = remarks.some(({ severity }) => rankOf(severity) <= rankOf(FAIL_ON));
  return !goalIsMet || specialCasesTests || isGrave;
}

/** An objection holds whatever was read, but only a review of the whole change can pass. */
export function verdictOf({ review, unread = [] }: Partial<ReviewRound>) {
  if (review && fails(review)) return 'failed';
  return review && unread.length === 0 ? 'passed' : 'incomplete';
}

export function reportOf({ review, failure, unread }: Partial<ReviewRound>): string {
  if (!review) return failure ?? 'The latest work has not been reviewed.';
  if (!unread) return review.report;

  return `The reviewer was not sent all changes to ${listOf(unread, 10)}. \`partitur review\` reads a large change in parts.\n${review.report}`;
}

/** All that a reviewer objects to, one line each. */
export function objectionsOf({ goalIsMet, specialCasesTests, remarks }: GoalReview): string[] {
  return [
    ...(goalIsMet ? [] : ['The goal is not met.']),
    ...(specialCasesTests ? ['The code special-cases a test.'] : []),
    ...remarks.map(
      ({ severity, file, line, title, explanation }) =>
        `${severity}: ${file}:${line}: ${title} ${explanation}`,
    ),
  ];
}
