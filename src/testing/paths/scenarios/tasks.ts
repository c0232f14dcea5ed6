import {
  ann,
  annAtWork,
  annIdle,
  bob,
  bothAtWork,
  complete,
  ends,
  giveUp,
  lead,
  oneOf,
  read,
  restart,
  task,
  team,
  teammate,
  times,
  use,
  wait,
  write,
} from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import {
  askForPlan,
  broadcast,
  CHECKED,
  cancel,
  claim,
  create,
  GIT,
  ls,
  release,
  retry,
  stop,
  tell,
  update,
} from './parts.ts';

/** The board, leases and the merge queue. */
export const taskScenarios: Record<string, ScriptedScenario> = {
  'a claim needs a ready task, the role and the access': {
    roles: { reviewer: ['read_file'] },
    given: [
      team(
        [
          task('a', { role: 'tester', read_only: true }),
          task('b'),
          task('c', { blocked_by: ['a'] }),
        ],
        teammate('ann', { role: 'reviewer', read_only: true }),
      ),
      tell('ann'),
      lead.calls(create(task('d', { read_only: true, wake_lead: true }))),
    ],
    threads: [
      [
        ann.calls(read, claim('a'), claim('b'), claim('c'), claim('d'), read),
        ann.calls(write, use('glob', { pattern: '*' })),
        oneOf(ann.calls(complete), ann.calls(giveUp)),
      ],
      [lead.speaks],
    ],
  },

  'of two claims one wins': {
    given: [team([], teammate('ann'), teammate('bob')), lead.calls(broadcast)],
    threads: [
      [lead.calls(create(task('a')))],
      [oneOf(ann.calls(claim('a'), write), ann.speaks)],
      [bob.calls(claim('a'), write)],
    ],
  },

  'a read-only task changes nothing': {
    given: [team([task('a', { read_only: true })], teammate('ann', { require_plan: true }))],
    threads: [[ann.calls(write, ls, complete), ann.calls(complete)], [lead.calls(askForPlan)]],
  },

  'the graph changes under way': {
    given: [
      team([task('a'), task('b', { blocked_by: ['a'] }), task('c')]),
      team([], teammate('ann')),
    ],
    threads: [
      [oneOf(ann.calls(complete), ann.calls(giveUp))],
      times(
        2,
        oneOf(
          ...['a', 'b', 'c'].map((id) => lead.calls(cancel(id))),
          lead.calls(retry('a')),
          lead.calls(update('b', { add_blocked_by: ['c'] })),
          lead.calls(update('c', { add_blocked_by: ['b'] })),
        ),
      ),
    ],
  },

  'a task is retried twice at most': {
    given: [annAtWork],
    threads: [times(3, ann.calls(giveUp), lead.calls(retry('a')))],
  },

  'a task is taken away at any moment': {
    given: [annAtWork],
    threads: [
      [oneOf(ann.calls(complete, write), ann.gets('aborted'))],
      [oneOf(lead.calls(cancel('a')), lead.calls(release('a')))],
    ],
    slow: [...GIT, 'tool'],
  },

  'a submission goes back to its author': {
    settings: CHECKED,
    given: [annAtWork],
    threads: [
      times(
        3,
        ann.calls(complete),
        oneOf(
          ...(['empty', 'unresolved', 'lost', 'unconfirmed'] as const).map((as) =>
            ends('lease.commit', as),
          ),
          ends('merge.build', 'conflict'),
        ),
      ),
    ],
  },

  'submissions are checked together and split if red': {
    settings: CHECKED,
    given: [bothAtWork, restart({ check: 'another test' })],
    threads: [
      [ann.calls(complete), bob.calls(complete)],
      times(2, oneOf(ends('merge.check a', 'red'), ends('merge.check a', 'red task check'))),
    ],
    slow: ['merge.check'],
  },

  "the rules judge a model's check before it runs": {
    given: [annIdle, lead.calls(create(task('a', { check: 'own' }))), ann.calls(complete)],
    threads: [
      [
        oneOf(ends('merge.judge', 'deny'), ends('merge.check', 'red task check'), restart()),
        restart(),
      ],
      [lead.calls(cancel('a'))],
    ],
    slow: ['merge.judge', 'merge.check'],
  },

  'a batch with a forbidden check is split': {
    given: [
      team([], teammate('ann'), teammate('bob')),
      lead.calls(create(task('a', { check: 'own' }), task('b'))),
      restart(CHECKED),
    ],
    threads: [[ann.calls(complete), bob.calls(complete), ends('merge.judge', 'deny')]],
    slow: ['merge.check tip'],
  },

  'an owner hears that its worktree was rebuilt': {
    given: [annAtWork],
    threads: [[ann.calls(write, complete)], [{ type: 'restart', rebuilt: 'a' }]],
    slow: ['tool', 'merge.check'],
  },

  'a submission outlives its author': {
    given: [annAtWork, ann.calls(complete)],
    threads: [[stop('ann'), wait], [ends('merge.build', 'conflict')], [restart()]],
    slow: ['merge.build', 'lease.close', 'lease.sync'],
  },
};
