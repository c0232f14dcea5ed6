import { gzipSync } from 'node:zlib';
import * as z from 'zod';
import { messageOf } from '../../machines/shared/errors.ts';
import { proxiedFetch } from '../http/proxied-fetch.ts';
import { requestOf } from './otlp.ts';
import type { TraceSettings } from './settings.ts';

const FIRST_WAIT_MS = 1_000;
const LONGEST_WAIT_MS = 60_000;

const BUSY = [429, 502, 503, 504];
const BAD_BATCH = [400, 413];

const partlyTaken = z.object({
  partialSuccess: z.object({ rejectedSpans: z.coerce.number().positive() }),
});

export interface Failure {
  /** It names neither the address nor a header, which can hold a key. */
  cause: string;
  /** The same spans would be refused again, though others may not be. */
  isOfTheBatch?: boolean;
  isBusy?: boolean;
  retryAfterMs?: number;
}

export function whyNotSent({ cause }: Failure): string {
  return `The collector did not take the trace (${cause}).`;
}

/** How long to wait after so many failures in a row. */
export function backoffOf({ retryAfterMs }: Failure, failures: number): number {
  return Math.min(retryAfterMs || FIRST_WAIT_MS * 2 ** (failures - 1), LONGEST_WAIT_MS);
}

async function failureOf(response: Response): Promise<Failure | undefined> {
  const { ok, status, headers } = response;
  const type = headers.get('content-type') ?? '';
  const text = await response.text();

  if (!ok) {
    return {
      cause: `it answered with status ${status}`,
      isOfTheBatch: BAD_BATCH.includes(status),
      isBusy: BUSY.includes(status),
      retryAfterMs: Number(headers.get('retry-after')) * 1_000,
    };
  }
  // A viewer's own port serves its page at every path.
  if (type.includes('html') && text.startsWith('<'))
    return { cause: 'it answered with a web page' };

  const { data } = partlyTaken.safeParse(text.includes('partialSuccess') && JSON.parse(text));
  const rejected = data?.partialSuccess.rejectedSpans;
  return rejected
    ? { cause: `it rejected ${rejected} of the spans`, isOfTheBatch: true }
    : undefined;
}

/** Sends one request, and says what went wrong, if anything did. Aborting `request` gives it up. */
export async function sendBatch(
  batch: string[],
  { url, headers, gzip, timeoutMs, resource }: TraceSettings,
  request = new AbortController(),
): Promise<Failure | undefined> {
  const { signal } = request;
  const json = requestOf(batch, resource);
  const body = gzip ? gzipSync(json) : json;
  const timer = setTimeout(() => request.abort(), timeoutMs);

  try {
    const init = { method: 'POST', headers: [...headers], body, signal };
    return await failureOf(await proxiedFetch(url, { ...init, redirect: 'error' }));
  } catch (error) {
    if (signal.aborted) return { cause: 'it did not answer in time' };

    // A name with several addresses fails with a code and no message.
    const cause = (error as Error).cause ?? error;
    return { cause: messageOf(cause) || String((cause as NodeJS.ErrnoException).code) };
  } finally {
    clearTimeout(timer);
  }
}
