import type { Delivered } from '../shared/signals.ts';

export interface ShutdownInput {
  id: string;
  teammate: string;
  /** The Lead, the user, or the runtime when the run closes. */
  by: string;
  graceMs: number;
}

export type ShutdownContext = ShutdownInput;

export type ShutdownEvent = Delivered<'OPEN' | 'RESPOND' | 'CONSENT' | 'INSIST', unknown>;
