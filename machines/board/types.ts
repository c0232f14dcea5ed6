import type { Address } from '../shared/addresses.ts';
import type { Delivered } from '../shared/signals.ts';

export interface BoardFacts {
  /** What would be wrong with the graph after this change. */
  flaw: string | null;
  room: number;
  /** Of the task that is being updated. `owner` is whoever works on it now. */
  terms?: { granted: string[]; owner: string | null; isCompleted: boolean; isCancelled: boolean };
  /** Of the new tasks, in their order, and of the older tasks that they wait for. */
  depths: number[];
  deepened: { task: string; depth: number }[];
  match: { teammate: Address; task: string } | null;
  looking: readonly Address[];
}

export type BoardEvent = Delivered<
  'CREATE_TASKS' | 'UPDATE_TASK' | 'UNDO_TASK' | 'SETTLED',
  BoardFacts
>;
