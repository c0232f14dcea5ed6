import {
  ann,
  annAtWork,
  annIdle,
  complete,
  lead,
  oneOf,
  restart,
  task,
  teammate,
  times,
  use,
  wait,
} from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import {
  askForPlan,
  claim,
  create,
  dismiss,
  message,
  propose,
  release,
  respond,
  spawn,
  stop,
  tell,
} from './parts.ts';

/** Mail and shutdown. */
export const teamScenarios: Record<string, ScriptedScenario> = {
  'mail comes before new work': {
    settings: { team: 1 },
    given: [lead.calls(create(task('a')), propose(teammate('ann')), spawn('ann'), message('ann'))],
    threads: [[oneOf(ann.speaks, ann.calls(claim('a')))]],
  },

  'a busy teammate is asked to stop': {
    given: [annAtWork, oneOf(lead.calls(dismiss), stop('ann'))],
    threads: [
      [
        oneOf(
          ...[respond(true), respond(false), complete].map((call) => ann.calls(call)),
          ann.gets('aborted'),
        ),
      ],
      [oneOf(wait, stop('ann'), stop(), lead.calls(dismiss), lead.calls(respond(true)))],
    ],
    slow: ['lease.close'],
  },

  'a teammate is asked to stop before its worktree is ready': {
    threads: [[annAtWork, stop('ann')]],
    slow: ['lease.open'],
  },

  'a teammate is asked to stop while it loses its task': {
    given: [annAtWork],
    threads: [[lead.calls(release('a')), ann.gets('aborted')], [stop('ann')]],
    slow: ['lease.close'],
  },

  'a teammate is asked to stop while it waits for an answer': {
    given: [annAtWork, ann.calls(message('lead')), ann.speaks],
    threads: [[stop('ann')]],
  },

  'a teammate that is asked to stop still has to finish its task': {
    given: [annAtWork, stop('ann')],
    threads: [[...times(3, ann.speaks), oneOf(ann.speaks, ann.gets('refused'))]],
  },

  'a teammate with no task rejects a request to stop': {
    given: [annIdle, tell('ann'), lead.calls(dismiss)],
    threads: [[ann.calls(respond(false))]],
  },

  'only the user makes a request to stop binding': {
    given: [annAtWork, lead.calls(dismiss)],
    threads: [
      [oneOf(stop('ann'), lead.calls(dismiss)), lead.calls(dismiss), ann.calls(respond(false))],
    ],
  },

  'an idle teammate is asked to stop': {
    given: [annIdle],
    threads: [
      [lead.calls(message('ann', 'Later.', true))],
      [
        oneOf(lead.calls(dismiss, message('ann')), lead.calls(dismiss, dismiss)),
        lead.calls(dismiss, askForPlan, message('ann')),
      ],
      [tell('ann'), oneOf(ann.speaks, ann.gets('refused'))],
    ],
  },

  'an idle teammate is asked twice at once': {
    given: [annIdle],
    threads: [[lead.calls(dismiss, dismiss)]],
  },

  'a teammate that is asked to stop takes no new task': {
    given: [annIdle, tell('ann'), lead.calls(create(task('a')), dismiss)],
    threads: [[ann.calls(claim('a'), use('list_tasks'), use('list_teammates')), ann.speaks]],
  },

  'mail is read once and in order': {
    given: [annAtWork],
    threads: [
      [lead.calls(message('ann', 'First.'), message('ann', 'Second.')), lead.speaks],
      [ann.calls(message('lead')), oneOf(ann.speaks, ann.calls(complete))],
      [restart()],
    ],
  },

  'new rules reach everyone, and wake nobody': {
    settings: { ending: 'manual' },
    given: [annIdle],
    threads: [[{ type: 'upgrade' }], [lead.speaks], [tell('ann')]],
  },

  'an idle notice wakes nobody': {
    settings: { ending: 'manual' },
    given: [lead.speaks],
    threads: [[annIdle]],
  },

  'prose does not finish a task': {
    given: [annAtWork, lead.speaks],
    threads: [
      [
        ...times(2, ann.speaks),
        oneOf(ann.speaks, ann.calls(message('lead', 'Help?', true))),
        ann.speaks,
        lead.speaks,
      ],
    ],
  },

  'a teammate waits for an answer': {
    given: [annAtWork, lead.speaks, ann.calls(message('lead')), ann.speaks],
    threads: [[oneOf(lead.speaks, lead.calls(message('ann')), lead.calls(release('a')))]],
  },
};
