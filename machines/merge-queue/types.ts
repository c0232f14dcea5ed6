import type { Delivered } from '../shared/signals.ts';

export interface MergeQueueContext {
  /** Where the run's branch points. */
  tip: string;
  /** The run's check as it last ran on the tip. */
  tipCheck: { command: string; passed: boolean } | null;
  batch: { task: string; commit: string }[];
  batchLimit: number;
  /** The batch merged onto the tip, detached. */
  candidate: string;
  candidateCheck: MergeQueueContext['tipCheck'];
}

export interface MergeQueueFacts {
  runIsActive: boolean;
  check: string | null;
  hasModelLead: boolean;
  /** The submissions that the next batch would take. */
  waiting: MergeQueueContext['batch'];
  moreAreComing: boolean;
  /** The checks of the batch's tasks that a model named, and not the user. */
  modelChecks: { task: string; command: string }[];
  /** Nothing in the batch was cancelled meanwhile. */
  batchIsCurrent: boolean;
}

export type MergeQueueEvent = Delivered<
  'SETTLED' | 'RECONSIDER' | 'MERGED' | 'CHECKS_JUDGED' | 'CHECKED' | 'LOST' | 'REF_MOVED',
  MergeQueueFacts
>;
