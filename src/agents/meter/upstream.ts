import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type { MeteredProvider } from '../../../machines/shared/agents.ts';
import type { Endpoint } from '../../model/faults.ts';
import { directFetch } from '../../model/providers/direct-fetch.ts';
import { routeOf } from '../../model/providers/hosted.ts';
import { connectionIn } from '../../model/providers/messages-api/credentials.ts';
import { isApiError } from '../../model/providers/messages-api/errors.ts';
import { VARIABLES } from '../../model/providers/messages-api/messages-attempt.ts';
import { toStandardError } from '../../model/providers/messages-api/transport.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Outgoing {
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

/** The user's endpoint for one provider, with the real key. */
export interface Upstream {
  variables: Omit<Endpoint, 'model'>;
  secrets: unknown[];
  post(path: string, outgoing: Outgoing): Promise<Response>;
}

/** Through the SDK, which also signs in by a profile or a federated identity. */
function anthropic(env: NodeJS.ProcessEnv): Upstream {
  const secrets: string[] = [];
  let client: BaseAnthropic | undefined;

  const fetch: typeof directFetch = (url, init) => {
    const headers = new Headers(init?.headers);
    const used = [headers.get('x-api-key'), headers.get('authorization')?.replace(/^\S+ /, '')];
    for (const secret of used) if (secret && !secrets.includes(secret)) secrets.push(secret);
    return directFetch(url, init);
  };

  return {
    variables: VARIABLES,
    secrets,
    async post(path, outgoing) {
      client ??= new BaseAnthropic({ ...connectionIn(env), fetch, logger: toStandardError });

      try {
        const options = { ...outgoing, maxRetries: 0, timeout: LONGEST_TIMER_MS };
        return await client.post(path, options).asResponse();
      } catch (error) {
        if (!isApiError(error) || !error.status) throw error;

        const body = error.error ?? { error: { message: error.message } };
        return Response.json(body, { status: error.status, headers: error.headers });
      }
    },
  };
}

export function upstreamOf(provider: MeteredProvider, env: NodeJS.ProcessEnv): Upstream {
  if (provider === 'anthropic') return anthropic(env);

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
