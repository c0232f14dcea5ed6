import type { Prefix } from '../../../machines/shared/model-ids.ts';
import { KEY_VARIABLES } from '../../project/model-keys.ts';
import type { Provider } from '../provider.ts';
import type { Route } from './pi/route.ts';
import { firstOf, withVersion } from './variables.ts';

/** The providers that need no more than a key and a URL. */

type Name = Exclude<Prefix, 'bedrock' | 'vertex'>;

interface Host {
  api: Route['api'];
  urlVariables: [string, ...string[]];
  /** The URL for what those variables give, which may be nothing. */
  url(given?: string): string;
}

const OPENAI: Omit<Host, 'api'> = {
  urlVariables: ['OPENAI_BASE_URL'],
  url: (given = 'https://api.openai.com/v1') => given,
};

const HOSTS: Record<Name, Host> = {
  openai: { ...OPENAI, api: 'openai-responses' },
  'openai-chat': { ...OPENAI, api: 'openai-completions' },
  google: {
    api: 'google-generative-ai',
    urlVariables: ['GOOGLE_GEMINI_BASE_URL'],
    url: (given = 'https://generativelanguage.googleapis.com') => withVersion(given, 'v1beta'),
  },
  openrouter: {
    api: 'openai-completions',
    urlVariables: ['OPENROUTER_BASE_URL'],
    url: (given = 'https://openrouter.ai/api/v1') => given,
  },
  ollama: {
    api: 'openai-completions',
    urlVariables: ['OLLAMA_HOST', 'OLLAMA_BASE_URL'],
    url: (given) => withVersion(ollamaUrl(given), 'v1'),
  },
};

/** Ollama takes a host, a port or both with no scheme. `0.0.0.0` is where its server listens. */
export function ollamaUrl(given = ''): string {
  const [, host, port = ':11434'] = /^(.*?)(:\d+)?\/?$/.exec(given) ?? [];
  const url = given.includes('://') ? given : `http://${host || '127.0.0.1'}${port}`;
  return url.replace('//0.0.0.0', '//127.0.0.1');
}

export function routeOf(name: Name, env: NodeJS.ProcessEnv): Route {
  const { api, urlVariables, url } = HOSTS[name];
  const [keyVariable = ''] = KEY_VARIABLES[name];
  const key = firstOf(env, ...KEY_VARIABLES[name]);

  return {
    provider: name,
    api,
    baseUrl: url(firstOf(env, ...urlVariables)),
    variables: { keyVariable, urlVariable: urlVariables[0] },
    secrets: [key],
    options: { apiKey: key ?? 'none' },
  };
}

function providerAt(name: Name, env: NodeJS.ProcessEnv): Provider {
  const route = routeOf(name, env);
  // A server of the user's own often takes no key.
  const isSetUp = Boolean(firstOf(env, ...KEY_VARIABLES[name], ...HOSTS[name].urlVariables));

  return {
    keyVariable: route.variables.keyVariable,
    hasCredentials: () => isSetUp,
    mayNeedNone: name === 'ollama',

    async load() {
      const { createPiModel } = await import('./pi/model.ts');
      return (settings) => createPiModel(route, settings);
    },
  };
}

export function hosted(env: NodeJS.ProcessEnv): Record<Name, Provider> {
  const providers = Object.keys(HOSTS).map((name) => [name, providerAt(name as Name, env)]);
  return Object.fromEntries(providers);
}
