import { LEAD } from '../../../machines/shared/addresses.ts';
import type { Scenario } from '../scenario.ts';
import { proposeTeam, task, teammate } from '../surroundings/calls.ts';
import { each } from './parts.ts';

export const models: Scenario = {
  name: 'models',
  description: 'two providers that throttle, models with no price or at a provider nobody named',
  disturbances: 2,
  settings: { budget: 9, budgetIsSet: true, maxWaitMs: 500, otherModels: ['ollama:free'] },
  tasks: [task('a'), task('b'), task('c')],
  teammates: [teammate('ann'), teammate('bob', { model: 'ollama:free' })],
  latecomer: teammate('cat', { model: 'unpriced' }),

  faults: ['throttled'],
  mischief: (agent) =>
    agent === LEAD
      ? each(
          ...['unpriced', 'openai:any'].map((model) => proposeTeam([teammate('dan', { model })])),
        )
      : [],
};
