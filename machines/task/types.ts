import type { Address } from '../shared/addresses.ts';
import type { Caller } from '../shared/calls.ts';
import type { Notes } from '../shared/notes.ts';
import type { Delivered } from '../shared/signals.ts';
import type { TaskSpec } from '../shared/work.ts';

export interface TaskInput
  extends Omit<TaskSpec, 'subject' | 'description' | 'check' | 'mayChange'> {
  /** The total size of the longest chain of tasks that waits for this one. */
  depth: number;
  /** How many tasks were created before it. */
  number: number;
}

export interface TaskContext extends TaskInput {
  /** Owner and attempt number are the lease. */
  owner: string | null;
  attempt: number;
  slot: number;
  ownerLeft: boolean;
  failedTries: number;
  retries: number;
  /** Dollars spent on it. They are counted only where tasks have a budget. */
  spent: number;
  /** The `complete_task` call that waits for the verdict. */
  waiter: Caller | null;
  /** What was submitted, and once completed, the commit on the run's branch. */
  commit: string | null;
  /** What was submitted says that its file needs no change. */
  isEmpty?: boolean;
  savedRef: string | null;
  /** Where the task goes once its lease has ended. */
  fate: 'return' | 'fail' | 'cancel' | null;
  /** It is resolving a conflict. Once that has `lapsed`, others no longer wait for it. */
  precedence: 'held' | 'lapsed' | null;
  /** The task that it waits for in the line. */
  behind: string | null;
}

export interface TaskFacts {
  prerequisites: 'completed' | 'unfinished' | 'lost';
  dependents: readonly Address[];
  claimantIsFree: boolean;
  gateIsOpen: boolean;
  /** A direct message from the user or the Lead waits for whoever hands in. */
  hasUnreadOrders: boolean;
  reviewer: 'lead' | 'user';
  tries: number;
  timeoutMs: number | null;
  tip: string;
  ownFile: string | undefined;
  texts: Notes['task'];
  result: string;
  trouble: string;
  conflicts: string[];
}

export type TaskEvent = Delivered<
  | 'OPEN'
  | 'PREREQUISITE_CHANGED'
  | 'DEEPEN'
  | 'AMEND'
  | 'RETRY'
  | 'RELEASE'
  | 'CANCEL_TASK'
  | 'CLAIM'
  | 'LEASE_OPENED'
  | 'COMPLETE'
  | 'FAIL'
  | 'ABANDON'
  | 'CHARGE'
  | 'OWNER_LEFT'
  | 'REBUILT'
  | 'COMMITTED'
  | 'REJECTED'
  | 'DEFER'
  | 'PROCEED'
  | 'LAPSE'
  | 'SYNCED'
  | 'LANDING'
  | 'LANDED'
  | 'UNDO'
  | 'UNDONE'
  | 'UNDO_REFUSED'
  | 'LEASE_CLOSED',
  TaskFacts
>;
