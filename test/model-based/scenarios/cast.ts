import type { Command } from '../../../src/run/commands.ts';
import type { End, Move, ToolUse } from '../moves.ts';
import type { Thread } from '../scenario.ts';

/** The words that scenarios are written in. */

export const tool = (name: string, input = {}): ToolUse => ({ id: '', name, input });
export const ends = (job: string, as?: End['as']): End => ({ type: 'end', job, as });
export const user = (command: Command): Move => ({ type: 'user', command });
export const restart = (settings = {}): Move => ({ type: 'restart', settings });
export const wait: Move = { type: 'wait', ms: 0 };
export const refuseHost: Move = { type: 'refuse host' };
export const interrupt: Move = { type: 'interrupt' };

export const oneOf = (...moves: Move[]) => moves;
export const times = (count: number, ...steps: Thread): Thread => Array(count).fill(steps).flat();

function agent(name: string) {
  const job = `model.call ${name}`;
  return {
    calls: (...calls: ToolUse[]): End => ({ type: 'end', job, calls }),
    speaks: ends(job),
    gets: (as: End['as']) => ends(job, as),
    summarises: ends(`model.summarise ${name}`),
  };
}

export const [lead, ann, bob, helper] = ['lead', 'ann', 'bob', 'ann.1'].map(agent);

export const task = (id: string, more = {}) => ({ id, subject: id, description: id, ...more });
export const member = (name: string, more = {}) => ({ name, role: 'developer', ...more });

export const create = (...tasks: object[]) => tool('create_tasks', { tasks });
export const update = (task_id: string, more: object) => tool('update_task', { task_id, ...more });
export const cancel = (id: string) => update(id, { action: 'cancel' });
export const retry = (id: string) => update(id, { action: 'retry' });
export const release = (id: string) => update(id, { action: 'release' });
export const propose = (...members: object[]) =>
  tool('propose_team', { members, rationale: 'Speed.' });
export const spawn = (name: string, task_id?: string) =>
  tool('spawn_teammate', { approval_id: 'req_1', name, prompt: 'Go.', task_id });
export const message = (to: string, content = 'Hello.', quiet = false) =>
  tool('send_message', { to, content, quiet });
export const broadcast = tool('broadcast', { content: 'To all.' });
export const claim = (task_id: string) => tool('claim_task', { task_id });
export const complete = tool('complete_task', { result: 'Done.' });
export const giveUp = tool('fail_task', { reason: 'Cannot.' });
export const askForPlan = tool('request_plan', { teammate: 'ann' });
export const plan = tool('submit_plan', { plan: 'A plan.' });
export const review = (submission: number, approve: boolean) =>
  tool('review_plan', { request_id: `req_plan-a-1-${submission}`, approve });
export const dismiss = tool('request_shutdown', { teammate: 'ann' });
export const respond = (approve: boolean) =>
  tool('respond_shutdown', { request_id: 'req_stop-ann-1', approve });
export const read = tool('read_file', { path: 'file' });
export const write = tool('write_file', { path: 'file', content: '' });
export const bash = tool('bash', { command: 'make' });
export const delegate = tool('subagent', { prompt: 'Look.' });

export const tell = (to: string, interrupt = false) =>
  user({ command: 'send', to, text: 'Hi.', interrupt });
export const approve = (id: string) => user({ command: 'approve', id });
export const deny = (id: string) => user({ command: 'deny', id });
export const stop = (name?: string) => user({ command: 'stop', name });

/** The user's own tasks and teammates. The Lead is still on its first model call. */
export function team(
  tasks: ReturnType<typeof task>[],
  ...members: ReturnType<typeof member>[]
): Move {
  return { type: 'add', tasks, teammates: members.map((one) => ({ ...one, prompt: 'Go.' })) };
}

export const annIdle = team([], member('ann'));
export const annAtWork = team([task('a')], member('ann'));
export const annMustPlan = team([task('a')], member('ann', { require_plan: true }));
export const bothAtWork = team([task('a'), task('b')], member('ann'), member('bob'));

export const CHECKED = { check: 'test' };
export const GIT = ['lease', 'merge'];
