import { batchOf } from '../../../verify/surroundings/batch.ts';
import { ann, complete, ends, lead, oneOf, task, team, teammate, times } from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';

const BATCH = {
  settings: { taskTries: 1 },
  files: batchOf('a', 'b'),
};
const annHasTwoFiles = team([task('a'), task('b')], teammate('ann'));

/** A done file is done. */
export const batchScenarios: Record<string, ScriptedScenario> = {
  'a task of a batch changes its file or nothing': {
    ...BATCH,
    given: [annHasTwoFiles],
    threads: [
      [
        ann.calls(complete),
        oneOf(ends('lease.commit a', 'needs no change'), ends('lease.commit a', 'misses its file')),
        ann.calls(complete),
        ...times(2, lead.speaks),
      ],
    ],
  },

  'a done file of a batch stays done': {
    ...BATCH,
    given: [annHasTwoFiles, ann.calls(complete)],
    threads: [
      [
        ann.calls(complete),
        oneOf(
          ends('lease.commit b', 'breaks their files'),
          ends('lease.commit b', 'breaks their checks'),
        ),
        ...times(2, lead.speaks),
      ],
    ],
  },
};
