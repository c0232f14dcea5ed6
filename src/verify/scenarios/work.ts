import { LEAD } from '../../../machines/shared/addresses.ts';
import type { Scenario } from '../scenario.ts';
import { task, teammate, use, WRITE } from '../surroundings/calls.ts';
import { each, message } from './parts.ts';

export const merge: Scenario = {
  name: 'merge',
  description: 'red checks, conflicts, empty diffs, lost worktrees, cancelling, stopping',
  disturbances: 3,
  settings: { taskTries: 2 },
  tasks: [
    task('a', { check: 'own' }),
    task('b', { wake_lead: true }),
    task('c', { blocked_by: ['a'] }),
  ],
  teammates: [teammate('ann'), teammate('bob')],

  git: ['red', 'fails its own check', 'empty', 'lost', 'conflict'],
  mischief: (agent) =>
    agent === LEAD
      ? each(...['retry', 'cancel'].map((action) => use('update_task', { task_id: 'a', action })))
      : [],
  commands: () => [{ command: 'stop', name: 'ann' }, { command: 'stop' }],
};

export const crash: Scenario = {
  name: 'crash',
  description: 'crashes, interrupts, API faults, dear calls under a tight budget, a timeout',
  disturbances: 2,
  settings: { budget: 3, maxWaitMs: 500, timeoutMs: 7_200_000 },
  tasks: [task('a'), task('b')],
  teammates: [teammate('ann'), teammate('bob')],
  work: [WRITE],

  crashes: true,
  faults: ['throttled', 'account', 'truncated'],
  mischief: (agent) => (agent === 'ann' ? each(message('bob')) : []),
  commands: () => [{ command: 'stop' }],
};
