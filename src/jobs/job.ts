import type { Severity } from '../../machines/shared/review.ts';
import type { View } from '../../machines/shared/view.ts';
import { frozenOf } from '../run/frozen.ts';
import type { LeftOut } from '../workspace/git/reviewable.ts';

export interface ReportOptions {
  /** How `partitur resume` prints the report. By default, as Markdown. */
  format?: 'markdown' | 'json';
}

/** How many of a file's changed lines one part of a diff holds. */
export interface Share {
  file: string;
  lines: number;
}

/** How the diff was handed out. Each task's assignment holds its part. */
export interface Handout {
  parts: Share[][];
  leftOut: LeftOut[];
  /** Each has one task for each part, in order. */
  reviewers: { name: string; tasks: string[] }[];
}

export interface ReviewJob extends ReportOptions {
  kind: 'review';
  base: string;
  head: string;
  /** The least severity that fails the review. */
  failOn: Severity | 'never';
  /** Absent in format 1, where reviewers fetched the diff themselves. */
  handout?: Handout;
}

export interface BatchJob extends ReportOptions {
  kind: 'batch';
  template: string;
  taskCheck: string | null;
  role: string;
  /** A repair is of a file that was done, until a change elsewhere made its check fail. */
  files: { task: string; file: string; isRepair?: boolean }[];
  /** In a retry, the files that earlier batches finished. */
  done?: { task: string; file: string }[];
}

/**
 * What a ready-made job stores with its run, so that any later process can finish and report it.
 * No chart reads it.
 */
export type Job = ReviewJob | BatchJob;

export function jobOf(view: View): Job | undefined {
  return frozenOf(view).job as Job | undefined;
}
