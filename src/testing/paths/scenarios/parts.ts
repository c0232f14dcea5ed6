import type { MemberInput, TaskInput } from '../../../tools/schemas.ts';
import { proposeTeam, spawnTeammate } from '../../../verify/surroundings/calls.ts';
import { agent, bash, use, user } from '../choices.ts';

/** Short forms that the built-in scenarios share. Many are about Ann and task `a`. */

export const annsSubagent = agent('ann.1');

export const create = (...tasks: TaskInput[]) => use('create_tasks', { tasks });
export const update = (task_id: string, more: object) => use('update_task', { task_id, ...more });
export const cancel = (id: string) => update(id, { action: 'cancel' });
export const retry = (id: string) => update(id, { action: 'retry' });
export const release = (id: string) => update(id, { action: 'release' });
export const propose = (...members: MemberInput[]) => proposeTeam(members);
export const spawn = (name: string, task?: string) => spawnTeammate('req_1', name, task);
export const message = (to: string, content = 'Hello.', quiet = false) =>
  use('send_message', { to, content, quiet });
export const broadcast = use('broadcast', { content: 'To all.' });
export const endTurn = use('end_turn', { message: 'Waiting.' });
export const abandonGoal = use('end_turn', { message: 'It cannot be done.', give_up: true });
export const claim = (task_id: string) => use('claim_task', { task_id });
export const askForPlan = use('request_plan', { teammate: 'ann' });
export const review = (submission: number, approve: boolean) =>
  use('review_plan', { request_id: `req_plan-a-1-${submission}`, approve });
export const dismiss = use('request_shutdown', { teammate: 'ann' });
export const respond = (approve: boolean) =>
  use('respond_shutdown', { request_id: 'req_stop-ann-1', approve });
export const ls = bash('ls');

export const tell = (to: string, interrupt = false) =>
  user({ command: 'send', to, text: 'Hi.', interrupt });
export const approve = (id: string) => user({ command: 'approve', id });
export const deny = (id: string) => user({ command: 'deny', id });
export const stop = (name?: string) => user({ command: 'stop', name });

export const CHECKED = { check: 'test' };
export const GIT = ['lease', 'merge'];
