import { opening } from '../../machines/lead/wording.ts';
import { at, LEAD, listed } from '../../machines/shared/addresses.ts';
import { inert } from '../../machines/shared/envelope.ts';
import { withNewRules } from '../../machines/shared/new-rules.ts';
import { all, find, noteOf } from '../../machines/shared/select.ts';
import { clip, headline } from '../../machines/shared/text.ts';
import { stateOf, type View } from '../../machines/shared/view.ts';
import { assignmentOf } from '../../machines/teammate/facts.ts';
import { activityOf } from './activity.ts';
import { requestsOf } from './requests.ts';

/** The state of the team as agents are told it. */

const BOARD_ROWS = 200;

/** Unfinished tasks come first, so that a long board loses only completed ones. */
export function boardOf(view: View) {
  const rows = all(view, 'task').map((task) => ({ state: stateOf(task), ...task.context }));
  const isDone = ({ state }: (typeof rows)[number]) => Number(state === 'completed');

  const tasks = rows
    .sort((a, b) => isDone(a) - isDone(b))
    .slice(0, BOARD_ROWS)
    .map(({ id, state, owner, blockedBy }) => ({
      id,
      subject: headline(noteOf(view, 'task', id)?.subject ?? ''),
      state,
      owner: owner ?? undefined,
      blocked_by: state === 'blocked' ? blockedBy.slice(0, 20) : undefined,
    }));

  return { tasks, not_shown: rows.length > BOARD_ROWS ? rows.length - BOARD_ROWS : undefined };
}

export function rosterOf(view: View) {
  return all(view, 'teammate').map((teammate) => {
    const { name, role, task } = teammate.context;
    return { name, role, state: stateOf(teammate), task, doing: activityOf(view, name) };
  });
}

function openRequests(view: View, member: string) {
  const shutdown = find(view, listed.named(member))?.context.shutdown.pending;
  const requests = requestsOf(view).filter(
    ({ state, from }) =>
      (state === 'pending' || state === 'granted') && [LEAD, from].includes(member),
  );

  return shutdown ? [...requests, { id: shutdown, kind: 'shutdown' }] : requests;
}

/** Who an agent is. This opens its first conversation too. */
export function identityOf(view: View, member: string): string {
  const rules = noteOf(view, 'rules');

  return member === LEAD
    ? withNewRules(opening(noteOf(view, 'goal') ?? ''), rules?.lead)
    : withNewRules(noteOf(view, 'brief', member) ?? '', rules?.teammate);
}

/** What a member must not forget when its conversation starts over, from state and not from memory. */
export function briefingOf(view: View, member: string): string {
  const task = find(view, listed.taskOf(member))?.context.id;
  const gate = task && find(view, at.planGate(task));
  const plan = task && gate && stateOf(gate) === 'approved' && noteOf(view, 'plan', task);
  const followUps = member === LEAD && noteOf(view, 'followUps');

  const state = [
    `The user's goal: ${clip(noteOf(view, 'goal') ?? '', 4_000)}`,
    ...(followUps ? [`What the user has said since:\n${followUps}`] : []),
    `Team: ${JSON.stringify(rosterOf(view))}`,
    `Board: ${JSON.stringify(boardOf(view))}`,
    `Open requests: ${clip(JSON.stringify(openRequests(view, member)), 40_000)}`,
    ...(plan ? [`Your approved plan:\n${plan}`] : []),
  ];

  return [inert(state.join('\n\n')), task && assignmentOf(view, task)].filter(Boolean).join('\n\n');
}

const RESULT_CHARACTERS = 24_000;

/** Opens a new conversation for the Lead of a finished run. `tail` is how its last one ended. */
export function recapOf(view: View, tail: string): string {
  const results = all(view, 'task', listed.tasksIn('completed')).slice(-BOARD_ROWS);
  const share = Math.floor(RESULT_CHARACTERS / Math.max(1, results.length));
  const lines = results.map(
    ({ context: { id } }) => `${id}: ${clip(noteOf(view, 'result', id) ?? '', share)}`,
  );

  return [
    opening(noteOf(view, 'goal') ?? ''),
    'You led this run under an older release of Partitur, so your conversation starts over here.',
    briefingOf(view, LEAD),
    lines.length > 0 && `What the tasks reported:\n${inert(lines.join('\n'))}`,
    `Your last words to the user:\n${inert(clip(noteOf(view, 'summary') ?? 'None.', 8_000))}`,
    tail && `This is how your conversation ended:\n${inert(tail)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
