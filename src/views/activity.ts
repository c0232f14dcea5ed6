import { at, chartOf, listed } from '../../machines/shared/addresses.ts';
import type { ChartName, Charts, StateOf, TopState } from '../../machines/shared/charts.ts';
import { find, the } from '../../machines/shared/select.ts';
import { isIn, pathOf, stateOf, type View } from '../../machines/shared/view.ts';

type Words<Chart extends ChartName> = Partial<Record<StateOf<Chart>, string>>;

const TURN_WORDS: Record<string, string> = {
  queued: 'in line for the model',
  'calling.thinking': 'thinking',
  'calling.compacting': 'compacting',
  'calling.stopping': 'stopping',
  backing_off: 'waiting to retry',
} satisfies Words<'turn'>;

const TASK_WORDS: Record<string, string> = {
  'in_progress.preparing': 'preparing the worktree',
  'in_progress.reworking': 'taking in the latest code',
  'integrating.committing': 'committing',
  'integrating.queued': 'in the merge queue',
  'integrating.landing': 'landing',
  releasing: 'saving work',
} satisfies Words<'task'>;

const MERGE_WORDS: Record<string, string> = {
  checking_tip: "checking the run's branch",
  confirming_tip: "checking the run's branch again",
  rechecking: 'checking the finished files again',
  catching_up: 'merging your new commits',
  undoing: 'undoing a task',
  merging: 'merging',
  judging: 'checking a merge',
  checking: 'checking a merge',
  confirming: 'checking a merge again',
  landing: 'merging',
} satisfies Record<Exclude<TopState<Charts['merge-queue']['value']>, 'idle'>, string>;

/** What the runtime itself is doing at this moment, in a few words. Null if nothing. */
export function runtimeActivityOf(view: View): string | null {
  return MERGE_WORDS[stateOf(the(view, 'merge-queue'))] ?? null;
}

function agentActivityOf(view: View, member: string): string | null {
  const turn = find(view, at.agentTurn(member));
  if (!turn || isIn(turn, 'resting')) return null;
  if (isIn(turn, 'backing_off')) return 'waiting to retry';
  if (isIn(turn, 'requesting')) return turn.context.waitingOn && 'waiting for review';
  if (!isIn(turn, 'prompting')) return 'in line for a prompt';
  if (!isIn(turn, 'prompting.working')) return 'stopping';

  const { open, running } = turn.context.prompt;
  if (open.some(({ to }) => isIn(view.actor(to), 'gated.asking'))) return 'waiting for approval';

  const call = running.at(-1);
  return call ? `${call.tool} ${call.summary}`.trim() : 'thinking';
}

/** What a member is doing at this moment, in a few words. Null if nothing. */
export function activityOf(view: View, member: string): string | null {
  const task = find(view, listed.taskOf(member));
  if (task?.context.behind) {
    const next = isIn(task, 'integrating') ? 'merge' : 'resolve a conflict';
    return `waiting to ${next} after ${task.context.behind}`;
  }

  const turn = find(view, at.turn(member));
  const words =
    (task && TASK_WORDS[pathOf(task.value)]) ?? (turn && TURN_WORDS[pathOf(turn.value)]);
  if (words || !turn) return words ?? agentActivityOf(view, member);

  const { open, waitingOn } = turn.context.batch;
  if (waitingOn) {
    return chartOf(waitingOn) === 'approval' ? 'waiting for approval' : 'waiting for review';
  }

  const [call] = open;
  if (!call) return null;
  if (chartOf(call.to) !== 'call') return chartOf(call.to) === 'subagent' ? 'subagent' : null;

  const action = find<'call'>(view, call.to)?.context;
  return action ? `${action.name} ${action.summary}`.trim() : null;
}
