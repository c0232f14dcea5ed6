import { at, listed } from '../shared/addresses.ts';
import { find, noteOf, settingsOf } from '../shared/select.ts';
import { isIn, type View } from '../shared/view.ts';
import type { TeammateContext, TeammateFacts } from './types.ts';
import { assignment } from './wording.ts';

/** All that a teammate needs to do a task that it holds. */
export function assignmentOf(view: View, id: string): string {
  const task = find(view, at.task(id))?.context;
  const texts = noteOf(view, 'task', id);
  if (!task || !texts) return '';

  const gate = find(view, at.planGate(id));
  return assignment(task, {
    ...texts,
    runCheck: settingsOf(view).check,
    mayChange: [...(settingsOf(view).mayChange ?? []), ...(noteOf(view, 'mayChange', id) ?? [])],
    needsPlan: isIn(gate, 'required'),
    trouble: noteOf(view, 'trouble', id),
    prerequisites: task.blockedBy.map((other) => ({
      id: other,
      result: noteOf(view, 'result', other) ?? '',
    })),
  });
}

export function teammateFacts(
  view: View,
  { name, role, task }: TeammateContext,
  event: { type: string },
): TeammateFacts {
  const inbox = view.inbox(name);
  const gate = find(view, listed.gateOf(name));

  return {
    hasUrgentMail: inbox.now > 0,
    unread: inbox.letters,
    hasAPlanGate: gate !== undefined,
    planIsUnderReview: isIn(gate, 'pending'),
    role: event.type === 'JOIN' ? noteOf(view, 'role', role) : undefined,
    brief: noteOf(view, 'brief', name) ?? '',
    newRules: noteOf(view, 'rules')?.teammate,
    assignment: event.type === 'LEASED' && task ? assignmentOf(view, task) : '',
    graceMs: settingsOf(view).graceMs,
  };
}
