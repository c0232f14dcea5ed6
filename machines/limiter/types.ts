import type { Address } from '../shared/addresses.ts';
import type { Caps, Ledger, Reservation } from '../shared/ledger.ts';
import type { Delivered } from '../shared/signals.ts';

export interface LimiterContext {
  ledger: Ledger;
  holdMs: number;
  /** How long the team has been held since a call was last served, or the run was resumed. */
  heldMs: number;
  landingMs: number;
}

export interface NextCall {
  turn: Address;
  worstCase: Reservation;
  caps: Caps;
}

export interface LimiterFacts {
  /** The call that is first in line, while the run is going. */
  next: NextCall | null;
  concurrency: number;
  /** Tools of a reply are running, or a submission is on its way to the branch. */
  paidWorkIsUnderWay: boolean;
}

export type LimiterEvent = Delivered<
  'SETTLED' | 'SPENT' | 'THROTTLED' | 'SET_DEADLINE',
  LimiterFacts
>;
