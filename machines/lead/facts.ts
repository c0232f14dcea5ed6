import { LEAD, listed } from '../shared/addresses.ts';
import { noteOf, runIs, settingsOf, tagged } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import type { LeadFacts } from './types.ts';
import { opening } from './wording.ts';

export function leadFacts(view: View, _context: unknown, event: { type: string }): LeadFacts {
  const settings = settingsOf(view);
  const goal = noteOf(view, 'goal');
  const inbox = view.inbox(LEAD);

  return {
    isModel: settings.lead === 'model',
    opening: event.type === 'OPEN' && goal ? opening(goal) : null,
    isUnattended: settings.ending === 'automatic' && !settings.attended,
    boardIsEmpty: view.under(listed.chart('task')).length === 0,
    summary: event.type === 'TURN_ENDED' ? noteOf(view, 'summary') : undefined,
    followUps: event.type === 'MAIL' ? (noteOf(view, 'followUps') ?? '') : '',
    mail: { now: inbox.now, later: inbox.later },
    letters: event.type === 'READ_MAIL' ? inbox.letters : [],
    teamIsStill: runIs(view, 'running', 'verifying') && tagged(view, 'moving').length === 0,
    unreviewed: tagged(view, 'unreviewed'),
  };
}
