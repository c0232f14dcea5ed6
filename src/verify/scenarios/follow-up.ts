import { at, LEAD } from '../../../machines/shared/addresses.ts';
import type { Scenario } from '../scenario.ts';
import { task, teammate } from '../surroundings/calls.ts';
import { misrouted, tasksIn } from './parts.ts';

export const catchUp: Scenario = {
  name: 'catch-up',
  description:
    "continuing, catching up, conflicts, merges that turn red, the user's own failures, stopping, crashes",
  disturbances: 3,
  settings: { taskTries: 1 },
  tasks: [task('a')],
  teammates: [teammate('ann')],

  continues: true,
  requests: ['conflict', 'clash', 'red'],
  git: ['red'],
  commands: () => [{ command: 'sync' }, { command: 'stop' }],
  strays: () => [misrouted(LEAD, at.mergeQueue, { type: 'CATCH_UP', from: null })],
  crashes: true,
};

export const undo: Scenario = {
  name: 'undo',
  description: 'undoing, reverts that conflict or turn red, continuing, stopping, crashes',
  disturbances: 2,
  tasks: [task('a'), task('b', { blocked_by: ['a'] })],
  teammates: [teammate('ann')],

  continues: true,
  requests: ['conflict', 'clash'],
  commands: (view) => [
    ...tasksIn(view, 'completed').map(({ id }) => ({ command: 'undo' as const, task: id })),
    { command: 'stop' },
  ],
  strays: () => [misrouted(LEAD, at.board, { type: 'UNDO_TASK', task: 'b' })],
  crashes: true,
};
