import type { Address } from '../shared/addresses.ts';
import type { ProfileName } from '../shared/calls.ts';
import type { Reservation } from '../shared/ledger.ts';
import type { Letter } from '../shared/mail.ts';
import type { CacheLifetime, Effort, Limits, ModelTraits } from '../shared/model.ts';
import type { Notes } from '../shared/notes.ts';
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

/** What an agent's waits have shown. Times are the run's clock, which stands still between owners. */
export interface Waits {
  /** When the last call that got a reply began, which is when a cache entry's life starts. */
  calledAt: number | null;
  /** When the latest call began, and the lifetime that it asked for. */
  sentAt: number;
  lifetime: CacheLifetime;
  /** The tokens that would have to be paid for again if the cache ran out now. */
  atStake: number;
  longestPrompt: number;
  /** What the one-hour cache saves this agent or would save it, less what it adds to writes. */
  gain: number;
}

/** What it has cost to send a history again with each call. The bills say how much the cache spared. */
export interface Resending {
  /** The sum over all of the agent's calls of the price of one such token. */
  rate: number;
  /** What this conversation has paid, in the units of `ratesOf`. */
  paid: number;
  /** The tokens of its first prompt, and of its last. */
  first: number;
  last: number;
  /** Its last reply ended a turn, so nothing is half done. */
  isAtABreak: boolean;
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
  waits: Waits;
  resending: Resending;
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
  cacheLifetime: CacheLifetime;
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
  /** The messages that a teammate has read so far. Selected with new mail. */
  heard: Notes['heard'] | null;
  now: number;
  /** The size at which the user wants a conversation compacted. */
  compactAt: number | undefined;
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
