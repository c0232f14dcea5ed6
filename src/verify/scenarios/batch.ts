import type { Scenario } from '../scenario.ts';
import { batchOf } from '../surroundings/batch.ts';
import { task, teammate } from '../surroundings/calls.ts';

export const batch: Scenario = {
  name: 'batch',
  description: 'files that need no change, are missed or are broken by others, stopping, crashes',
  disturbances: 2,
  settings: { lead: 'program', check: null, taskTries: 2 },
  files: batchOf('a', 'b'),
  tasks: ['a', 'b'].map((id) => task(id, { check: `check ${id}.js` })),
  teammates: [teammate('ann')],

  git: [
    ...(['needs no change', 'misses its file', 'fails its own check'] as const),
    ...(['breaks their files', 'breaks their checks'] as const),
  ],
  commands: () => [{ command: 'stop' }],
  crashes: true,
};
