import type { ActionCall, Caller } from '../shared/calls.ts';
import type { Delivered } from '../shared/signals.ts';
import type { Place } from '../shared/work.ts';

export interface CallInput extends Omit<ActionCall, 'kind' | 'id'> {
  self: string;
  caller: Caller;
  /** Whose lease and role apply: the caller's, or for a subagent, its parent's. */
  member: string;
}

export interface CallContext extends CallInput {
  approval: string | null;
}

export interface CallFacts {
  task: string | null;
  /** Null without a lease. The Lead and read-only tasks read the tip. */
  place: Place | null;
  gateIsOpen: boolean;
  roleAllowsTool: boolean;
  someoneWillAnswer: boolean;
  nextRequestId: string;
}

export type CallEvent = Delivered<
  'OPEN' | 'JUDGED' | 'PERMITTED' | 'DENIED' | 'RECONSIDER' | 'FINISHED' | 'LOST' | 'CANCEL',
  CallFacts
>;
