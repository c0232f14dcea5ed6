import type { Address } from '../shared/addresses.ts';
import type { Caps, Ledger, Reservation } from '../shared/ledger.ts';
import type { ProviderName } from '../shared/model-ids.ts';
import type { Delivered } from '../shared/signals.ts';

/** Lasts from when a provider asks for a pause until it serves a call again. */
export interface Throttle {
  /** The length of the hold that is in force. 0 once it is over. */
  holdMs: number;
  /** How long its calls have been held, since the throttle began or the run was resumed. */
  heldMs: number;
}

export interface LimiterContext {
  ledger: Ledger;
  throttles: Partial<Record<ProviderName, Throttle>>;
  landingMs: number;
}

export interface WaitingCall {
  turn: Address;
  model: string;
  worstCase: Reservation;
  /** The user set a budget that covers this call, and its model has no price. */
  escapesABudget: boolean;
  /** Its provider is on hold, or has a call out since the hold ended. */
  isThrottled: boolean;
  caps: Caps;
}

export interface LimiterFacts {
  /** The first call in line whose provider would take it, or else the first, while the run is going. */
  next: WaitingCall | null;
  concurrency: number;
  /** Tools of a reply are running, or a submission is on its way to the branch. Selected once no call is in flight. */
  paidWorkIsUnderWay: boolean;
}

export type LimiterEvent = Delivered<
  'SETTLED' | 'SPENT' | 'UNMETERED' | 'THROTTLED' | 'HOLD_OVER' | 'SET_DEADLINE',
  LimiterFacts
>;
