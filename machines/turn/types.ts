import type { Address } from '../shared/addresses.ts';
import type { ProfileName } from '../shared/calls.ts';
import type { Reservation } from '../shared/ledger.ts';
import type { Letter } from '../shared/mail.ts';
import type { Effort, Limits, ModelTraits } from '../shared/model.ts';
import type { Delivered, ToolCall } from '../shared/signals.ts';

/** The tool calls of one response, as a turn works through them. */
export interface Batch {
  /** How many have yet to start. The calls themselves are a note. */
  waiting: number;
  open: { id: string; to: Address; changes: boolean }[];
  started: number;
  /** Whether a write, an edit or a command has failed. */
  hasFailure: boolean;
  /** The chart that holds the open call, if that waits for a decision. */
  waitingOn: Address | null;
}

export interface TurnInput {
  agent: string;
  /** The agent itself, or for a subagent, the member that it works for. */
  member: string;
  /** The chart that wakes this turn and hears how it ended. */
  owner: Address;
  profile: ProfileName;
  /** The model of its last call, or at first the one that it was given. */
  model: string;
  team: string | null;
}

export interface TurnContext extends TurnInput {
  /** The conversation's length at the last reply; zero until there has been one. */
  tokens: number;
  /** What has been added since. No text has more tokens than bytes. */
  freshBytes: number;
  /** The least that the server can have counted of the conversation, and all that the model wrote. */
  counted: { least: number; written: number };
  /** While a shortened conversation is on trial, the length of the whole one that it may replace. */
  whole: { tokens: number; freshBytes: number } | null;
  /** The longest reply that is wanted. Less is asked for where that would not fit. */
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
  /** Whether the agent has got anywhere since it last read mail. */
  hasWorked: boolean;
  /** Responses in a row that brought nothing new. */
  repeats: number;
  wasWarned: boolean;
  /** Its last call paused the run. */
  isBlocked: boolean;
  hasCalledTools: boolean;
  subagents: number;
}

export interface IncomingMail {
  letter: Letter;
  text: string;
  isCut: boolean;
  isNews: boolean;
}

export interface NextCall {
  model: string;
  traits: ModelTraits;
  effort: Effort | undefined;
  /** About how many tokens the prompt has, and the most that it can have. */
  prompt: number;
  mostPrompt: number;
  /** About how many of them are instructions and tools, which nothing shortens. */
  fixedPrompt: number;
  maxTokens: number;
  /** How many bytes a shortened conversation may have. */
  room: number;
}

export interface TurnFacts {
  /** Those of the response that is being worked through, unless it had only one. */
  calls: ToolCall[];
  mail: IncomingMail[];
  /** Selected when a call is granted, and when one fails. */
  next: NextCall | null;
  /** Whether the call that failed asked for more than the limits now known allow. */
  wasOutdated: boolean;
  /** Those of the last call's model. */
  traits: ModelTraits;
  /** What its server has shown of its limits. */
  learnt: Limits | undefined;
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
  | 'RESUMED'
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
