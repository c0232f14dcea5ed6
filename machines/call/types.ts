import type { ActionCall, Caller } from '../shared/calls.ts';
import type { HookOutcome } from '../shared/hooks.ts';
import type { Delivered } from '../shared/signals.ts';
import type { Image } from '../shared/transcript.ts';
import type { Place } from '../shared/work.ts';

export interface CallInput extends Omit<ActionCall, 'kind' | 'id'> {
  self: string;
  caller: Caller;
  /** Whose lease and role apply: the caller's, or for a subagent, its parent's. */
  member: string;
}

export interface CallContext extends CallInput {
  approval: string | null;
  /** What the `PreToolUse` hooks said of a call that they let through. */
  vetted?: HookOutcome;
  /** What the tool answered, while the `PostToolUse` hooks run. */
  result?: string;
  images?: Image[];
}

export interface CallFacts {
  task: string | null;
  /** Null without a lease. The Lead and read-only tasks read the tip. */
  place: Place | null;
  gateIsOpen: boolean;
  roleAllowsTool: boolean;
  userDeniesTool: boolean;
  hasPreHook: boolean;
  hasPostHook: boolean;
  someoneWillAnswer: boolean;
  nextRequestId: string;
}

export type CallEvent = Delivered<
  | 'OPEN'
  | 'HOOKED'
  | 'JUDGED'
  | 'PERMITTED'
  | 'DENIED'
  | 'RECONSIDER'
  | 'FINISHED'
  | 'LOST'
  | 'CANCEL',
  CallFacts
>;
