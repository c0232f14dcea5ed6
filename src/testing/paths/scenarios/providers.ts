import { ann, bob, lead, oneOf, read, task, team, teammate, wait } from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import { propose } from './parts.ts';

export const providerScenarios: Record<string, ScriptedScenario> = {
  'each provider has its own throttle': {
    given: [
      team([task('a'), task('b')], teammate('ann'), teammate('bob', { model: 'ollama:local' })),
      lead.speaks,
    ],
    threads: [
      [ann.gets('throttled'), ann.calls(read)],
      [oneOf(bob.gets('throttled'), bob.calls(read)), bob.calls(read)],
      [wait],
    ],
  },

  'the Lead cannot choose a provider, or a model with no price': {
    threads: [
      [
        oneOf(
          ...['ollama:local', 'unpriced'].map((model) =>
            lead.calls(propose(teammate('ann', { model }))),
          ),
        ),
      ],
    ],
  },
};
