import { type Address, LEAD } from '../vocabulary/addresses.ts';
import type { Letter } from '../vocabulary/mail.ts';
import type { View } from '../vocabulary/view.ts';
import { opening } from '../wording/run.ts';
import { noteOf, runIs, settingsOf, tagged } from './select.ts';

export interface LeadFacts {
  isModel: boolean;
  /** The Lead's first message, if the run began with a goal. */
  opening: string | null;
  mail: { now: number; later: number };
  /** Selected only for a program that reads the Lead's mail. */
  letters: readonly Letter[];
  teamIsStill: boolean;
  unreviewed: readonly Address[];
}

export function leadFacts(view: View, _context: unknown, event: { type: string }): LeadFacts {
  const settings = settingsOf(view);
  const goal = noteOf(view, 'goal');
  const inbox = view.inbox(LEAD);

  return {
    isModel: settings.lead === 'model',
    opening: event.type === 'OPEN' && goal ? opening(goal) : null,
    mail: { now: inbox.now, later: inbox.later },
    letters: event.type === 'READ_MAIL' ? inbox.letters : [],
    teamIsStill: runIs(view, 'running', 'verifying') && tagged(view, 'moving').length === 0,
    unreviewed: tagged(view, 'unreviewed'),
  };
}
