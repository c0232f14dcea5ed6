import type { Delivered } from '../shared/signals.ts';
import type { Caveat, Incoming, Standing } from '../shared/work.ts';

export interface TipCheck {
  command: string;
  passed: boolean;
  /** It fails only in tests that failed on the base. */
  isInherited: boolean;
  /** It ran from scratch, and with the base's tests if any have changed. */
  isFinal: boolean;
}

export interface MergeQueueContext {
  /** Where the run's branch points. */
  tip: string;
  /** The run's check as it last ran on the tip. */
  tipCheck: TipCheck | null;
  /** The commit whose tests are the user's. */
  testsAt: string;
  /** How many merges have touched a protected file. */
  testChanges: number;

  batch: { task: string; commit: string }[];
  batchLimit: number;
  /** Tasks that were in a check that timed out. Each goes alone from then on. */
  suspects: string[];
  /** The batch merged onto the tip, detached. */
  candidate: string;
  candidateCheck: TipCheck | null;
  caveat: Caveat | null;
  /** The command whose failure is being confirmed. */
  doubted: string | null;
  /** A stop gives checks the grace, and no more. */
  stop: 'due' | 'overdue' | null;

  /** A catch-up that waits its turn. */
  catchUp: { from: string | null } | null;
  /** What the candidate is for, if the user asked for it and it is no batch. */
  request: { kind: 'catch-up' } | { kind: 'undo'; task: string } | null;
  /** The user's commits that the candidate takes in. */
  incoming: Incoming | null;
}

export interface MergeQueueFacts {
  runIsActive: boolean;
  /** Nothing more is coming, and the run waits to hear how the tip stands. */
  verdictIsDue: boolean;
  needsRecheck: boolean;
  check: string | null;
  /** The run or any task has a check. Selected only at a stop. */
  hasChecks: boolean;
  graceMs: number;
  hasModelLead: boolean;
  tipIsTheBase: boolean;
  tip: Standing | undefined;
  base: Standing | undefined;
  /** The failure that is being confirmed on the tip. */
  firstLook: Standing | undefined;
  /** The submissions that the next batch would take. */
  waiting: MergeQueueContext['batch'];
  moreAreComing: boolean;
  /** The checks of the batch's tasks that a model named, and not the user. */
  modelChecks: { task: string; command: string }[];
  /** Nothing in the batch was cancelled meanwhile. */
  batchIsCurrent: boolean;

  runIsClosing: boolean;
  /** The task that is next to be undone. */
  toUndo: string | null;
  /** What the next batch would take in, if it is a catch-up task. */
  waitingIncoming: Incoming | null;
  /** Selected only for a catch-up. `nextId` is for its task, and null if the board is full. */
  catchUpTasks?: {
    open: { id: string; incoming: Incoming; isInHand: boolean; isPending: boolean }[];
    nextId: string | null;
    /** No teammate is there, and neither a model nor a program would bring one. */
    hasNobody: boolean;
  };
}

export type MergeQueueEvent = Delivered<
  | 'SETTLED'
  | 'RECONSIDER'
  | 'REOPEN'
  | 'CATCH_UP'
  | 'COMPARED'
  | 'REVERTED'
  | 'MERGED'
  | 'CHECKS_JUDGED'
  | 'CHECKED'
  | 'RECHECKED'
  | 'LOST'
  | 'REF_MOVED'
  | 'HURRY'
  | 'OUT_OF_TIME',
  MergeQueueFacts
>;
