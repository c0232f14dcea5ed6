import type { Scenario } from '../scenario.ts';
import {
  ann,
  annAtWork,
  askForPlan,
  bash,
  bob,
  bothAtWork,
  broadcast,
  CHECKED,
  cancel,
  claim,
  complete,
  create,
  ends,
  GIT,
  giveUp,
  lead,
  member,
  oneOf,
  read,
  release,
  restart,
  retry,
  stop,
  task,
  team,
  tell,
  times,
  tool,
  update,
  wait,
  write,
} from './cast.ts';

/** The board, leases and the merge queue. */
export const taskScenarios: Record<string, Scenario> = {
  'a claim needs a ready task, the role and the access': {
    given: [
      team(
        [
          task('a', { role: 'tester', read_only: true }),
          task('b'),
          task('c', { blocked_by: ['a'] }),
        ],
        member('ann', { role: 'reviewer', read_only: true }),
      ),
      tell('ann'),
      lead.calls(create(task('d', { read_only: true, wake_lead: true }))),
    ],
    threads: [
      [
        ann.calls(read, claim('a'), claim('b'), claim('c'), claim('d'), read),
        ann.calls(write, tool('glob', { pattern: '*' })),
        oneOf(ann.calls(complete), ann.calls(giveUp)),
      ],
      [lead.speaks],
    ],
  },

  'of two claims one wins': {
    given: [team([], member('ann'), member('bob')), lead.calls(broadcast)],
    threads: [
      [lead.calls(create(task('a')))],
      [oneOf(ann.calls(claim('a'), write), ann.speaks)],
      [bob.calls(claim('a'), write)],
    ],
  },

  'a read-only task changes nothing': {
    given: [team([task('a', { read_only: true })], member('ann', { require_plan: true }))],
    threads: [[ann.calls(write, bash, complete), ann.calls(complete)], [lead.calls(askForPlan)]],
  },

  'the graph changes under way': {
    given: [
      team([task('a'), task('b', { blocked_by: ['a'] }), task('c')]),
      team([], member('ann')),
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
          ...(['empty', 'unresolved', 'lost'] as const).map((as) => ends('lease.commit', as)),
          ends('merge.build', 'conflict'),
          ends('merge.check a', 'red'),
        ),
      ),
    ],
  },

  'submissions are checked together and split if red': {
    settings: CHECKED,
    given: [bothAtWork, restart({ check: 'another test' })],
    threads: [
      [ann.calls(complete), bob.calls(complete)],
      times(2, oneOf(ends('merge.check', 'red'), ends('merge.check a', 'red task check'))),
    ],
    slow: ['merge.check'],
  },

  'a submission outlives its author': {
    given: [annAtWork, ann.calls(complete)],
    threads: [[stop('ann'), wait], [ends('merge.build', 'conflict')], [restart()]],
    slow: ['merge.build', 'lease.close', 'lease.sync'],
  },
};
