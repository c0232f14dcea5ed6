import type { Severity } from '../../machines/shared/review.ts';
import type { View } from '../../machines/shared/view.ts';
import { frozenOf } from '../run/frozen.ts';

export interface ReviewJob {
  kind: 'review';
  base: string;
  head: string;
  /** The least severity that fails the review. */
  failOn: Severity | 'never';
}

export interface BatchJob {
  kind: 'batch';
  template: string;
  taskCheck: string | null;
  role: string;
  files: { task: string; file: string }[];
}

/**
 * What a ready-made job stores with its run, so that any later process can finish and report it.
 * No chart reads it.
 */
export type Job = ReviewJob | BatchJob;

export function jobOf(view: View): Job | undefined {
  return frozenOf(view).job as Job | undefined;
}
