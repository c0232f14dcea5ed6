import { review } from '../../../verify/surroundings/calls.ts';
import {
  agent,
  ann,
  annAtWork,
  bob,
  bothAtWork,
  complete,
  ends,
  giveUp,
  lead,
  oneOf,
  restart,
  task,
  times,
  user,
  wait,
  write,
} from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import { CHECKED, cancel, create, ls, stop, tell, update } from './parts.ts';

const SET_UP = { ...CHECKED, setup: { command: 'install', network: false } };
const reviewer = (round: number) => agent(`lead.review-${round}`);
const aIsDone = [annAtWork, ann.calls(write, complete)];

/** What "checked" means: verdicts, the user's tests, held hand-ins and honest endings. */
export const verdictScenarios: Record<string, ScriptedScenario> = {
  'a failure is confirmed before anyone is blamed': {
    settings: CHECKED,
    given: [annAtWork, ann.calls(complete)],
    threads: [
      times(
        2,
        oneOf(...(['red', 'weakened', 'timeout'] as const).map((as) => ends('merge.check a', as))),
      ),
      [lead.calls(cancel('a'))],
    ],
    slow: ['merge.check a'],
  },

  'after a timeout each task goes alone': {
    settings: CHECKED,
    given: [bothAtWork, restart({ check: 'another test' })],
    threads: [
      [ann.calls(complete), bob.calls(complete), ...times(2, ends('merge.check a', 'timeout'))],
    ],
    slow: ['merge.check'],
  },

  'the final commit is checked from scratch': {
    settings: SET_UP,
    given: [...aIsDone, lead.speaks],
    threads: [[lead.speaks, ...times(2, ends('merge.check tip', 'red')), ...times(2, lead.speaks)]],
  },

  'a failure that cannot be read holds no merge up': {
    settings: CHECKED,
    given: [...times(2, ends('merge.check tip', 'red')), annAtWork],
    threads: [
      [
        ann.calls(complete),
        oneOf(ends('merge.check a', 'red'), ends('merge.check a', 'red task check')),
      ],
    ],
  },

  'inherited failures go to the Lead once': {
    settings: CHECKED,
    startsRed: true,
    given: aIsDone,
    threads: [times(3, lead.speaks)],
  },

  'a stop gives a check the grace': {
    settings: SET_UP,
    given: [annAtWork, lead.speaks, ann.calls(complete)],
    threads: [[oneOf(stop(), user({ command: 'stop', patient: true })), wait]],
    slow: ['merge'],
  },

  'a hand-in waits for a failed command and for a message': {
    given: [annAtWork],
    threads: [
      [
        oneOf(ann.calls(ls, complete), ann.calls(complete)),
        oneOf(ends('tool.judge', 'deny'), ann.calls(complete)),
      ],
      [oneOf(tell('ann'), lead.calls(update('a', { may_change: ['test'] })))],
    ],
  },

  'a failure that is cancelled needs a replacement': {
    given: [
      annAtWork,
      ann.calls(giveUp),
      lead.calls(create(task('b')), cancel('a')),
      ann.calls(complete),
    ],
    threads: [
      [
        oneOf(lead.calls(update('a', { action: 'cancel', replaced_by: ['b'] })), lead.speaks),
        ...times(2, lead.speaks),
      ],
    ],
  },

  'a reviewer reads the result': {
    given: [...aIsDone, user({ command: 'review' }), lead.calls(review(true)), lead.speaks],
    threads: [
      [
        oneOf(
          reviewer(1).calls(review(true)),
          reviewer(1).calls(review(false)),
          reviewer(1).gets('refused'),
          reviewer(1).speaks,
        ),
        oneOf(reviewer(1).speaks, lead.speaks),
      ],
      [stop(), reviewer(1).gets('aborted')],
    ],
    slow: ['review.brief'],
  },
};
