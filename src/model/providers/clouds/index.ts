import { bareId } from '../../../../machines/shared/model-ids.ts';
import type { Model } from '../../model.ts';
import type { ModelSettings, Provider } from '../../provider.ts';
import { firstOf } from '../variables.ts';
import { AWS_VARIABLES, GOOGLE_VARIABLES, googleProject } from './settings.ts';

/** A cloud serves Claude by the Messages API, and its other models by an API of its own. */

type Open = (settings: ModelSettings) => Promise<Model>;

function byFamily(openClaude: Open, openOthers: Open) {
  return async () =>
    (settings: ModelSettings): Model => {
      const models = new Map<Open, Promise<Model>>();

      return {
        async call(request, signal) {
          const open = /\bclaude-/.test(bareId(request.model)) ? openClaude : openOthers;
          const model = models.get(open) ?? open(settings);
          models.set(open, model);
          return (await model).call(request, signal);
        },
        close() {
          for (const model of models.values()) model.then((one) => one.close()).catch(() => {});
        },
      };
    };
}

export function bedrock(env: NodeJS.ProcessEnv): Provider {
  return {
    keyVariable: AWS_VARIABLES.keyVariable,
    hasCredentials: () =>
      Boolean(firstOf(env, 'AWS_BEARER_TOKEN_BEDROCK', 'AWS_ACCESS_KEY_ID', 'AWS_PROFILE')),
    mayNeedNone: true,
    load: byFamily(
      async (settings) => (await import('./bedrock-claude.ts')).bedrockClaude(env, settings),
      async (settings) => (await import('./others.ts')).bedrockOthers(env, settings),
    ),
  };
}

export function vertex(env: NodeJS.ProcessEnv): Provider {
  return {
    keyVariable: `GOOGLE_CLOUD_PROJECT, with ${GOOGLE_VARIABLES.keyVariable}`,
    hasCredentials: () => Boolean(googleProject(env) ?? firstOf(env, 'GOOGLE_CLOUD_API_KEY')),
    load: byFamily(
      async (settings) => (await import('./vertex-claude.ts')).vertexClaude(env, settings),
      async (settings) => (await import('./others.ts')).vertexOthers(env, settings),
    ),
  };
}
