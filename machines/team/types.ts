import type { Objection } from '../shared/prices.ts';
import type { Delivered } from '../shared/signals.ts';

/** Why a proposed teammate cannot be the agent program that it would be. */
export type Misfit = { member: string; model: string } & (
  | { flaw: 'unnamed'; programs: string[] }
  | { flaw: 'budget' }
  | { flaw: 'role'; role: string; tools: string[] }
);

export interface TeamFacts {
  /** Those who can still read mail, the Lead included. */
  members: string[];
  recipient: string | null;
  badName: { name: string; flaw: 'malformed' | 'reserved' | 'taken' } | null;
  badModel: { model: string; objection: Objection } | null;
  misfit: Misfit | null;
  nextRequestId: string;
}

export type TeamEvent = Delivered<'PROPOSE' | 'SEND' | 'BROADCAST', TeamFacts>;
