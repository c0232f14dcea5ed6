import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import { directFetch } from '../direct-fetch.ts';
import type { Upstream } from '../upstream.ts';
import { connectionIn } from './credentials.ts';
import { isApiError } from './errors.ts';
import { VARIABLES } from './messages-attempt.ts';
import { toStandardError } from './transport.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Through the SDK, which also signs in by a profile or a federated identity. */
export function messagesUpstream(env: NodeJS.ProcessEnv): Upstream {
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
