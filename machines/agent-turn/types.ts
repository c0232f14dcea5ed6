import type { Address } from '../shared/addresses.ts';
import type { Fault } from '../shared/model.ts';
import type { Delivered, ToolCall } from '../shared/signals.ts';
import type { Place } from '../shared/work.ts';
import type { IncomingMail, TurnInput } from '../turn/types.ts';

export type TeamRequest = Extract<ToolCall, { kind: 'request' }>;

/** What the turn knows of the prompt that is under way, or was last. */
export interface Prompt {
  /** How many of the unheard texts it carries, until the program has heard them. */
  texts: number;
  mayWrite: boolean;
  /** Its calls to the team and its requests for permission that await an answer. */
  open: { id: string; to: Address; isShown: boolean }[];
  /** The program's own tool calls that have no result yet. */
  running: { id: string; tool: string; summary: string }[];
  /** Its longest model call. That is the conversation, and shorter ones are side calls. */
  longest: { mostPrompt: number; fault: Fault | null };
  /** Its last tool call, with the result if it is its own, and how often in a row that has come again. */
  last: { digest: string; repeats: number };
  /** One of its own calls has failed since its last model call. */
  hasFailure: boolean;
  justAsked: boolean;
}

export interface AgentTurnContext extends TurnInput {
  /** The program's own id for the conversation. */
  session: string | null;
  prompt: Prompt;
  /** A request that changes the teammate's worktree, and so waits until the program has ended. */
  deferred: TeamRequest | null;
  /** The chart that holds that request, if it waits for a decision. */
  waitingOn: Address | null;
  /** How many prompts it has had under its own sign-in, where they are capped. */
  prompts: number;
  /** Prompts in a row in which the program broke down. */
  breakdowns: number;
  waitedMs: number;
  /** Whether it has used a tool of its own since it last read mail. */
  hasWorked: boolean;
  hasCalledTools: boolean;
}

export interface AgentTurnFacts {
  unheard: string[];
  /** Selected when a prompt can begin. */
  mail: IncomingMail[];
  runIsGoing: boolean;
  task: string | null;
  place: Place;
  /** It holds a lease on a worktree, and its plan gate is open. */
  mayWrite: boolean;
  meteredCalls: readonly Address[];
  /** A number that none of its calls under way has in its address. */
  freePosition: number;
  /** The longest reply that the model which it asks for can give. */
  maxOutput: number;
  /** Null unless the program has its own sign-in. */
  maxTurns: number | null;
  maxWaitMs: number;
  taskBudgetLeft: number | null;
}

export type AgentTurnEvent = Delivered<
  | 'TELL'
  | 'RESTART'
  | 'WAKE'
  | 'SETTLED'
  | 'HEARD'
  | 'REPORTED'
  | 'CALL_MODEL'
  | 'CALL_ENDED'
  | 'CALL_REFUSED'
  | 'CALL_TOOL'
  | 'PROMPTED'
  | 'LOST'
  | 'ANSWER'
  | 'WAIT'
  | 'MAIL_WAITING'
  | 'INTERRUPT'
  | 'STOP',
  AgentTurnFacts
>;

export interface Step {
  context: AgentTurnContext;
  event: AgentTurnEvent;
}
