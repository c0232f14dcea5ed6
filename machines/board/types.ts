import type { Address } from '../shared/addresses.ts';
import type { Delivered } from '../shared/signals.ts';

export interface Wait {
  behind: string;
  file: string;
}

export interface LineFacts {
  /** Those that have a new task to wait for, and those that have none any more. */
  toDefer: (Wait & { task: string })[];
  toProceed: string[];
  /** Those with precedence whose owners wait for an answer. */
  toLapse: string[];
}

export interface BoardFacts {
  /** What would be wrong with the graph after this change. */
  flaw: string | null;
  /** How many tasks the board has. */
  created: number;
  room: number;
  /** Of the task that is being updated. `owner` is whoever works on it now. */
  terms?: { granted: string[]; owner: string | null; isCompleted: boolean; isCancelled: boolean };
  /** Of the new tasks, in their order, and of the older tasks that they wait for. */
  depths: number[];
  deepened: { task: string; depth: number }[];
  match: { teammate: Address; task: string } | null;
  looking: readonly Address[];
  line: LineFacts;
}

export type BoardEvent = Delivered<
  'CREATE_TASKS' | 'UPDATE_TASK' | 'UNDO_TASK' | 'SETTLED',
  BoardFacts
>;
