import type { Address } from '../shared/addresses.ts';
import type { ProfileName } from '../shared/calls.ts';
import type { Reservation } from '../shared/ledger.ts';
import type { Letter } from '../shared/mail.ts';
import type { ModelTraits } from '../shared/model.ts';
import type { Delivered, ToolCall } from '../shared/signals.ts';

/** The tool calls of one response, as a turn works through them. */
export interface Batch {
  queue: ToolCall[];
  open: { id: string; to: Address; changes: boolean }[];
  started: number;
  /** Whether a write, an edit or a command has failed. */
  hasFailure: boolean;
  /** The chart that holds the open call, if that waits for a decision. */
  waitingOn: Address | null;
  /** Stands for the calls and their arguments, to tell when a response repeats the last. */
  digest: string;
  /** How many responses in a row were this one and failed in every call so far. */
  failedInARow: number;
}

export interface TurnInput {
  agent: string;
  /** The agent itself, or for a subagent, the member that it works for. */
  member: string;
  /** The chart that wakes this turn and hears how it ended. */
  owner: Address;
  profile: ProfileName;
  model: string;
  team: string | null;
}

export interface TurnContext extends TurnInput {
  /** The conversation's length at the last reply; zero until there has been one. */
  tokens: number;
  /** What has been added since. No text has more tokens than bytes. */
  freshBytes: number;
  maxTokens: number;
  reservation: Reservation | null;
  mustCompact: boolean;
  /** Overflows and cut replies in a row. */
  setbacks: number;
  backoffMs: number;
  waitedMs: number;
  batch: Batch;
  /** The last response sent a message, so silence now means waiting for an answer. */
  justAsked: boolean;
  /** Whether the agent has changed anything since it last read a message. */
  hasWorked: boolean;
  hasCalledTools: boolean;
  subagents: number;
}

export interface IncomingMail {
  letter: Letter;
  text: string;
  isCut: boolean;
  /** An agent's own words to this one, as opposed to the user's or the protocol's. */
  isTalk: boolean;
}

export interface TurnFacts {
  mail: IncomingMail[];
  traits: ModelTraits;
  maxWaitMs: number;
  /** How long the limiter has held the whole team, whoever was turned away. */
  heldMs: number;
  /** What is left for the task in hand. Null with no task, or no budget for one. */
  taskBudgetLeft: number | null;
}

export type TurnEvent = Delivered<
  | 'TELL'
  | 'RESTART'
  | 'WAKE'
  | 'RECONSIDER'
  | 'GRANTED'
  | 'REPLIED'
  | 'FAULTED'
  | 'COMPACTED'
  | 'LOST'
  | 'ANSWER'
  | 'WAIT'
  | 'MAIL_WAITING'
  | 'INTERRUPT'
  | 'STOP'
  | 'CLOSE',
  TurnFacts
>;
