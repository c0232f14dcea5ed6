import { at, listed } from '../shared/addresses.ts';
import { ratesOf, writeRateOf } from '../shared/model.ts';
import { withNewRules } from '../shared/new-rules.ts';
import { find, noteOf, settingsOf } from '../shared/select.ts';
import { byteLength } from '../shared/text.ts';
import { isIn, type View } from '../shared/view.ts';
import { cacheHasRunOut } from '../turn/cache-lifetime.ts';
import { BYTES_PER_TOKEN, nextCallOf } from '../turn/next-call.ts';
import { recapOf } from './recap.ts';
import type { HandOver, TeammateContext, TeammateFacts } from './types.ts';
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

function handOverOf(view: View, teammate: TeammateContext): HandOver | null {
  const turn = find(view, at.turn(teammate.name))?.context;
  const { history } = teammate;
  if (!turn || !history || teammate.freshContext) return null;

  const { rate, first } = turn.resending;
  const hasAHistory = turn.tokens > 0 && history.tasks.length > 0;
  if (!hasAHistory) return { history, conversation: null, rate, opening: '' };

  const brief = noteOf(view, 'brief', teammate.name) ?? '';
  const opening = `${withNewRules(brief, noteOf(view, 'rules')?.teammate)}\n\n${recapOf(view, teammate.name, history.tasks)}`;
  const { traits, prompt, fixedPrompt, cacheLifetime } = nextCallOf(view, turn);

  const conversation = {
    size: Math.max(0, prompt - Math.min(first, fixedPrompt)),
    rate,
    writeRate: writeRateOf(ratesOf(traits, prompt), cacheLifetime),
    cacheHasRunOut: cacheHasRunOut(turn.waits, view.clock),
    opening: Math.ceil(byteLength(opening) / BYTES_PER_TOKEN),
  };
  return { history, conversation, rate, opening };
}

export function teammateFacts(
  view: View,
  context: TeammateContext,
  event: { type: string },
): TeammateFacts {
  const { name, role, task } = context;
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
    handOver: event.type === 'LEASED' ? handOverOf(view, context) : null,
    graceMs: settingsOf(view).graceMs,
  };
}
