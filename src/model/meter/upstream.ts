import type { MeteredProvider } from '../../../machines/shared/agents.ts';
import { directFetch } from '../providers/direct-fetch.ts';
import { routeOf } from '../providers/hosted.ts';
import { messagesUpstream } from '../providers/messages-api/upstream.ts';
import type { Upstream } from '../providers/upstream.ts';

export function upstreamOf(provider: MeteredProvider, env: NodeJS.ProcessEnv): Upstream {
  if (provider === 'anthropic') return messagesUpstream(env);

  const { baseUrl, variables, secrets, options } = routeOf(provider, env);
  const { apiKey = '' } = options;
  const key: Record<string, string> =
    provider === 'google' ? { 'x-goog-api-key': apiKey } : { authorization: `Bearer ${apiKey}` };

  return {
    variables,
    secrets,
    post: async (path, { headers, ...rest }) =>
      directFetch(baseUrl.replace(/\/+$/, '') + path, {
        ...rest,
        method: 'POST',
        headers: { ...headers, ...key },
      }),
  };
}
