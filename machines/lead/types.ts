import type { Address } from '../shared/addresses.ts';
import type { Letter } from '../shared/mail.ts';
import type { Delivered } from '../shared/signals.ts';

export interface LeadContext {
  /** Whether the Lead's last turn broke down. If so, the run cannot end as done. */
  failed: boolean;
  /** Whether it has been asked if words were all that it meant to give. */
  wasAsked: boolean;
  /** It has said that the goal cannot be met, and the user has said nothing since. */
  hasGivenUp?: boolean;
}

export interface LeadFacts {
  isModel: boolean;
  isUnattended: boolean;
  boardIsEmpty: boolean;
  followUps: string;
  summary: string | undefined;
  /** The Lead's first message, if the run began with a goal. */
  opening: string | null;
  mail: { now: number; later: number };
  /** Selected only for a program that reads the Lead's mail. */
  letters: readonly Letter[];
  teamIsStill: boolean;
  unreviewed: readonly Address[];
}

export type LeadEvent = Delivered<
  | 'OPEN'
  | 'SETTLED'
  | 'MAIL'
  | 'READ_MAIL'
  | 'END_TURN'
  | 'TURN_ENDED'
  | 'TURN_FAILED'
  | 'TURN_STOPPED'
  | 'REOPEN'
  | 'DISMISS',
  LeadFacts
>;
