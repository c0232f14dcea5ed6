import type { TeammateContext } from '../teammate.setup.ts';
import { at, listed } from '../vocabulary/addresses.ts';
import type { Letter } from '../vocabulary/mail.ts';
import type { Role } from '../vocabulary/roles.ts';
import { stateOf, type View } from '../vocabulary/view.ts';
import { assignment } from '../wording/teammate.ts';
import { find, noteOf, settingsOf } from './select.ts';

export interface TeammateFacts {
  hasUrgentMail: boolean;
  unread: readonly Letter[];
  /** A task that is being given back has none any more. */
  hasAPlanGate: boolean;
  planIsUnderReview: boolean;
  role: Role | undefined;
  brief: string;
  newRules: string | undefined;
  /** Selected only when the lease is handed over. */
  assignment: string;
  graceMs: number;
}

/** All that a teammate needs to do a task that it holds. */
export function assignmentOf(view: View, id: string): string {
  const task = find<'task'>(view, at.task(id))?.context;
  const texts = noteOf(view, 'task', id);
  if (!task || !texts) return '';

  const gate = find(view, at.planGate(id));
  return assignment(task, {
    ...texts,
    runCheck: settingsOf(view).check,
    needsPlan: gate !== undefined && stateOf(gate) === 'required',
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
    planIsUnderReview: gate !== undefined && stateOf(gate) === 'pending',
    role: event.type === 'JOIN' ? noteOf(view, 'role', role) : undefined,
    brief: noteOf(view, 'brief', name) ?? '',
    newRules: noteOf(view, 'rules')?.teammate,
    assignment: event.type === 'LEASED' && task ? assignmentOf(view, task) : '',
    graceMs: settingsOf(view).graceMs,
  };
}
