import { LEAD, listed } from '../../../machines/shared/addresses.ts';
import { find } from '../../../machines/shared/select.ts';
import type { Scenario } from '../scenario.ts';
import { bash, COMPLETE, FAIL, review, task, teammate, use, WRITE } from '../surroundings/calls.ts';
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

export const conflicts: Scenario = {
  name: 'conflicts',
  description:
    'batches that conflict in one file, resolvers that are slow, give up or are stopped, crashes',
  disturbances: 2,
  settings: { check: null, lead: 'program' },
  tasks: [task('a'), task('b'), task('c')],
  teammates: [teammate('ann'), teammate('bob'), teammate('eve')],

  git: ['all conflict'],
  mischief(agent, view) {
    const { precedence } = find(view, listed.taskOf(agent))?.context ?? {};
    return precedence === 'held' ? each(FAIL) : [];
  },
  commands: (view) => (view.under(listed.contending).length > 0 ? [{ command: 'stop' }] : []),
  crashes: true,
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

const TWO = { tasks: [task('a'), task('b')], teammates: [teammate('ann'), teammate('bob')] };

export const verdict: Scenario = {
  name: 'verdict',
  description: 'old builds, weakened tests, added skips, flakes, hanging checks, stopping',
  disturbances: 2,
  settings: { taskTries: 1, setup: { command: 'install', network: false } },
  ...TWO,

  git: ['passes on an old build', 'weakens a test', 'adds a skip', 'hangs', 'flake'],
  commands: () => [{ command: 'stop' }],
};

export const ratchet: Scenario = {
  name: 'ratchet',
  description: 'a red base that is mended or made worse, flakes, failures that are cancelled',
  disturbances: 2,
  settings: { taskTries: 1 },
  startsRed: true,
  ...TWO,

  git: ['red', 'mends the base', 'flake'],
  mischief: (agent) =>
    agent === LEAD
      ? each(
          use('update_task', { task_id: 'a', action: 'cancel' }),
          use('update_task', { task_id: 'a', action: 'cancel', replaced_by: ['b'] }),
        )
      : [],
};

export const reviewed: Scenario = {
  name: 'review',
  description:
    'objections, a silent reviewer, forged reviews, messages beside a hand-in, faults, stopping, crashes',
  disturbances: 2,
  settings: { review: true },
  tasks: [task('a')],
  teammates: [teammate('ann')],

  mischief: (agent) => {
    if (agent === 'ann') return [[bash('rm'), COMPLETE]];
    return agent === LEAD ? each(review(true)) : [[], [review(false)]];
  },
  faults: ['refused'],
  commands: () => [
    { command: 'stop' },
    ...['ann', LEAD].map((to) => ({ command: 'send' as const, to, text: 'Wait.' })),
  ],
  crashes: true,
};
