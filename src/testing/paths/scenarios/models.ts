import {
  ann,
  annAtWork,
  complete,
  interrupt,
  lead,
  oneOf,
  read,
  restart,
  task,
  team,
  teammate,
  times,
} from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import { tell } from './parts.ts';

const LOCAL = { model: 'local', leadModel: 'local' };

/** Loops, small windows and refused requests. */
export const modelScenarios: Record<string, ScriptedScenario> = {
  'a teammate in a loop loses its task': {
    given: [annAtWork, ...times(9, ann.repeats(read))],
    threads: [[ann.repeats(read)], [tell('ann')]],
  },

  'a Lead in a loop stalls the run': {
    given: times(9, lead.repeats(read)),
    threads: [[lead.repeats(read)], [tell('lead')]],
  },

  'a Lead in a loop pauses a run that only the user ends': {
    settings: { ending: 'manual' },
    given: times(9, lead.repeats(read)),
    threads: [[lead.repeats(read), tell('lead')]],
  },

  'a costly history is dropped between tasks': {
    given: [
      team([task('a', { read_only: true }), task('b', { read_only: true })], teammate('ann')),
      ...times(3, ann.callsAtLength(read)),
    ],
    threads: [[ann.callsAtLength(complete), ann.calls(complete)], [restart()]],
  },

  'a small window is learnt': {
    settings: LOCAL,
    threads: [
      [
        oneOf(
          lead.gets('past a smaller window'),
          lead.gets('overflow'),
          lead.gets('to a cut prompt'),
        ),
      ],
    ],
  },

  'a refused conversation is kept until a shorter one works': {
    given: [annAtWork, ann.calls(read), ann.gets('invalid')],
    threads: [
      [ann.summarises, oneOf(ann.gets('invalid'), ann.calls(read))],
      [interrupt, restart()],
    ],
  },

  'a conversation that never fits pauses the run': {
    settings: LOCAL,
    given: [
      lead.gets('past a smaller window'),
      ...times(3, lead.gets('past a smaller window')).flatMap((one) => [one, lead.summarises]),
    ],
    threads: [[lead.gets('past a smaller window')]],
  },
};
