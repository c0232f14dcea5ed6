import {
  ann,
  annAtWork,
  annIdle,
  annMustPlan,
  bob,
  bothAtWork,
  complete,
  ends,
  lead,
  oneOf,
  plan,
  read,
  refuseHost,
  restart,
  task,
  teammate,
  times,
  use,
  user,
  wait,
  write,
} from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import {
  approve,
  askForPlan,
  broadcast,
  cancel,
  claim,
  create,
  deny,
  dismiss,
  ls,
  message,
  propose,
  release,
  retry,
  review,
  spawn,
  stop,
  tell,
} from './parts.ts';

/** Approvals, the plan gate and the rules. */
export const permissionScenarios: Record<string, ScriptedScenario> = {
  'the user decides on a proposal': {
    settings: { onAsk: 'wait' },
    threads: [
      [lead.calls(propose(teammate('ann'))), lead.calls(spawn('ann'))],
      times(2, oneOf(approve('req_1'), deny('req_1'), tell('lead'), tell('lead', true), wait)),
      [oneOf(user({ command: 'hush' }), stop())],
    ],
  },

  'a proposal that --team does not cover pauses the run': {
    given: [lead.calls(propose(teammate('ann')))],
    threads: [times(2, oneOf(restart(), restart({ team: 1 }), approve('req_1'), stop()))],
  },

  'an approval is good for the members it names': {
    settings: { team: 2 },
    given: [lead.calls(create(task('a')), propose(teammate('ann'), teammate('bob')))],
    threads: [
      [
        lead.calls(spawn('ann', 'unknown'), spawn('eve'), spawn('ann', 'a'), spawn('ann')),
        lead.calls(spawn('bob', 'a'), spawn('bob'), spawn('bob')),
      ],
      [oneOf(wait, ann.calls(spawn('bob')))],
    ],
  },

  'bad requests and wrong callers are refused': {
    settings: { maxTasks: 3 },
    given: [bothAtWork],
    threads: [
      [
        lead.calls(
          create(task('c'), task('d')),
          create(task('c', { blocked_by: ['c'] })),
          create(task('c', { blocked_by: ['unknown'] })),
          create(task('c', { check: 'rm' })),
          create(task('a')),
          cancel('unknown'),
          retry('a'),
          ...['user', 'ANN', 'a b'].map((name) => propose(teammate(name))),
          ...[message('eve'), complete, write, claim('a'), use('no_such_tool')],
          ...[read, use('list_tasks')],
        ),
        ann.calls(create(task('c')), cancel('b'), propose(teammate('eve')), broadcast),
        bob.calls(dismiss, askForPlan, claim('a')),
      ],
    ],
  },

  'a plan is reviewed': {
    given: [annMustPlan],
    threads: [
      [ann.calls(read, write, ls, complete), ann.calls(plan, write), ann.calls(plan, write)],
      [oneOf(lead.calls(review(1, true)), lead.calls(review(1, false)), deny('req_plan-a-1-1'))],
      [lead.calls(review(2, true))],
    ],
  },

  'a plan is asked for in the middle of work': {
    given: [annIdle],
    threads: [
      [lead.calls(create(task('a')))],
      [lead.calls(askForPlan)],
      [ann.calls(plan), lead.calls(review(1, true)), ann.calls(ls)],
    ],
    slow: ['tool.judge'],
  },

  'a plan that is asked for between two tasks binds the next': {
    given: [annAtWork, lead.calls(release('a'), askForPlan)],
    threads: [[ann.gets('aborted'), ann.calls(write)]],
  },

  'a teammate that waits for a review is not deaf': {
    given: [annMustPlan, ann.calls(plan)],
    threads: [
      [oneOf(tell('ann'), tell('ann', true), lead.calls(broadcast), lead.calls(dismiss))],
      [ann.calls(plan, write), ann.speaks],
      [lead.calls(review(1, true))],
    ],
  },

  'a plan that is never reviewed fails its task': {
    given: [annMustPlan, ann.calls(plan)],
    threads: [times(4, lead.speaks)],
  },

  'the user reviews plans': {
    settings: { planReviewer: 'user' },
    given: [annMustPlan, ann.calls(plan, write)],
    threads: [[lead.calls(review(1, true))], [approve('req_plan-a-1-1')], [restart()]],
  },

  'a command needs permission': {
    settings: { onAsk: 'wait' },
    given: [annAtWork, ann.calls(ls, read), ends('tool.judge', 'ask')],
    threads: [
      [oneOf(approve('req_2'), deny('req_2'), tell('ann'), wait, restart({ onAsk: 'deny' }))],
      [
        oneOf(
          lead.calls(use('review_plan', { request_id: 'req_2', approve: true })),
          ...[askForPlan, dismiss, cancel('a')].map((call) => lead.calls(call)),
        ),
      ],
    ],
  },

  'allowing a pattern settles all who ask for it': {
    settings: { onAsk: 'wait' },
    given: [bothAtWork, ann.calls(ls), ends('tool.judge', 'ask')],
    threads: [
      [bob.calls(ls), ends('tool.judge', 'ask')],
      [lead.calls(propose(teammate('eve')))],
      [user({ command: 'approve', id: 'req_2', always: true })],
    ],
  },

  'set-up needs a host': {
    threads: [
      times(2, refuseHost),
      times(2, oneOf(approve('req_1'), deny('req_1'), restart(), stop())),
      [lead.gets('aborted')],
    ],
  },

  'with no sandbox, a user who answers is asked': {
    settings: { onAsk: 'wait' },
    given: [annAtWork, ann.calls(ls), ends('tool.judge', 'noSandbox')],
    threads: [[approve('req_2')]],
  },

  'the rules judge a command': {
    given: [annAtWork, ann.calls(ls, write)],
    threads: [
      [oneOf(...(['deny', 'ask', 'noSandbox'] as const).map((as) => ends('tool.judge', as)))],
      [oneOf(restart(), tell('ann', true), stop())],
    ],
    slow: ['tool'],
  },
};
