import type { Reservation } from '../shared/ledger.ts';
import type { ModelCall, ModelTraits } from '../shared/model.ts';
import type { Delivered } from '../shared/signals.ts';

export interface MeteredCallInput extends ModelCall {
  /** The connection that waits for it. */
  request: string;
  member: string;
  team: string | null;
  maxTokens: number;
}

export interface MeteredCallContext extends MeteredCallInput {
  reservation: Reservation | null;
}

export interface MeteredCallFacts {
  runIsPaused: boolean;
  traits: ModelTraits;
  taskBudgetLeft: number | null;
}

export type MeteredCallEvent = Delivered<
  'SETTLED' | 'GRANTED' | 'FORWARDED' | 'LOST' | 'CANCEL',
  MeteredCallFacts
>;
