import type { Tool } from '../tools/tool.ts';
import type { Repository } from '../workspace/git/repository.ts';
import type { Severity } from './review/findings.ts';
import { handInReview } from './review/hand-in.ts';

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

/** The built-in tools that a job replaces with its own. */
export function toolsOf(job: Job | undefined, repository: Repository): Tool[] {
  return job?.kind === 'review' ? [handInReview(job, repository)] : [];
}
