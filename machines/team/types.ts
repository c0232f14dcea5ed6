import type { Objection } from '../shared/prices.ts';
import type { Delivered } from '../shared/signals.ts';

export interface TeamFacts {
  /** Those who can still read mail, the Lead included. */
  members: string[];
  recipient: string | null;
  badName: { name: string; flaw: 'malformed' | 'reserved' | 'taken' } | null;
  badModel: { model: string; objection: Objection } | null;
  nextRequestId: string;
}

export type TeamEvent = Delivered<'PROPOSE' | 'SEND' | 'BROADCAST', TeamFacts>;
