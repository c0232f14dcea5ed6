import {
  agent,
  ann,
  bob,
  bothAtWork,
  complete,
  ends,
  giveUp,
  lead,
  oneOf,
  restart,
  task,
  team,
  teammate,
  user,
  wait,
} from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import { cancel, message, release, stop } from './parts.ts';

const kim = agent('kim');

const threeAtWork = team(
  [task('a'), task('b'), task('c')],
  teammate('ann'),
  teammate('bob'),
  teammate('kim'),
);

const conflicts = (id: string) => ends(`merge.build ${id}`, 'conflict');

/** Ann resolves a conflict, and Bob's hand-in waits for that. */
const bobWaits = [bothAtWork, ann.calls(complete), conflicts('a'), bob.calls(complete)];

/** Who waits for whom. Every task changes the same file. */
export const conflictScenarios: Record<string, ScriptedScenario> = {
  'conflicts are resolved one after another': {
    given: [threeAtWork],
    threads: [
      [
        ann.calls(complete),
        bob.calls(complete),
        oneOf(ends('merge.build a b', 'all conflict'), conflicts('a b')),
        kim.calls(complete),
        oneOf(ann.calls(complete), lead.calls(cancel('b')), wait),
        bob.calls(complete),
      ],
    ],
    slow: ['lease.commit', 'merge.check'],
  },

  'a slow resolver conflicts again, and waits for the one that went past it': {
    given: [
      threeAtWork,
      ann.calls(complete),
      conflicts('a'),
      wait,
      bob.calls(complete),
      conflicts('b'),
      ann.calls(complete),
      conflicts('a'),
    ],
    threads: [[kim.calls(complete), lead.calls(cancel('a'))]],
  },

  'nobody waits for a resolver that is gone or slow': {
    given: bobWaits,
    threads: [
      [
        oneOf(
          ann.calls(giveUp),
          lead.calls(cancel('a')),
          lead.calls(release('a')),
          stop('ann'),
          user({ command: 'stop' }),
          restart(),
        ),
        wait,
      ],
    ],
  },

  'precedence lasts for one hand-in': {
    given: bobWaits,
    threads: [[ann.calls(complete), oneOf(ends('lease.commit a', 'unresolved'), conflicts('a'))]],
  },

  'a resolver that waits for an answer lets the next go first': {
    given: bobWaits,
    threads: [[ann.calls(message('bob')), ann.speaks]],
  },

  'a run pauses at its budget while a hand-in waits': {
    given: bobWaits,
    threads: [[restart({ budget: 1.1 }), restart({ budget: 10 }), ann.calls(complete)]],
  },
};
