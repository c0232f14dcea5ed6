import type { IncomingMessage, ServerResponse } from 'node:http';
import * as z from 'zod';
import type { MeteredProvider } from '../../../machines/shared/agents.ts';
import { messageOf } from '../../../machines/shared/errors.ts';
import { isSameSecret } from '../../http/same-secret.ts';
import { routeOf } from '../providers/hosted.ts';
import { isOpenAi } from '../providers/pi/route.ts';
import { answerError } from './answer.ts';
import type { ModelApi } from './apis/api.ts';
import { chat } from './apis/chat.ts';
import { gemini } from './apis/gemini.ts';
import { messages } from './apis/messages.ts';
import { responses } from './apis/responses.ts';
import { maskAndMeasure } from './prompt.ts';
import { Relay } from './relay.ts';
import type { HeldRequest } from './request.ts';
import { upstreamOf } from './upstream.ts';

export type { HeldRequest };

export interface MeterOptions {
  providers: MeteredProvider[];
  /** What the program has in place of a key. */
  key: string;
  /** Has the real keys and endpoints. */
  env: NodeJS.ProcessEnv;
  idleTimeoutMs: number;
  mask(text: string): string;
  hold(request: HeldRequest): void;
}

const APIS = [messages, responses, chat, gemini];

/** Together they bound the memory that a program can take here. */
const LARGEST_BODY_MB = 32;
const MOST_OPEN = 16;

/** Counting is answered here by an estimate, so that nothing leaves unmetered. */
const COUNTING = /^\/v1\/messages\/count_tokens$|:countTokens$/;
const BYTES_PER_TOKEN = 4;
const INLINE_FILE = /"data":\s*"[^"]*"/g;
const TOKENS_PER_FILE = 1_500;

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

function carries({ headers }: IncomingMessage, key: string): boolean {
  const bearer = headers.authorization?.replace(/^bearer /i, '');

  return [headers['x-api-key'], headers['x-goog-api-key'], bearer].some((given) =>
    isSameSecret(given, key),
  );
}

async function bodyOf(request: IncomingMessage): Promise<string> {
  if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new Refusal(415, 'The body is compressed. Send it as plain JSON.');
  }

  const chunks: Buffer[] = [];
  let bytes = 0;
  // The rest of a large body is read and dropped, since a client reads no answer while it writes.
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= LARGEST_BODY_MB * 2 ** 20) chunks.push(chunk);
    else chunks.length = 0;
  }

  if (bytes > 0 && chunks.length === 0) {
    throw new Refusal(413, `The request is larger than ${LARGEST_BODY_MB} MB.`);
  }
  return Buffer.concat(chunks).toString();
}

function answerCount(response: ServerResponse, body: string): void {
  const text = body.replace(INLINE_FILE, (found) =>
    found.slice(0, TOKENS_PER_FILE * BYTES_PER_TOKEN),
  );
  const tokens = Math.ceil(text.length / BYTES_PER_TOKEN);

  response
    .writeHead(200, { 'content-type': 'application/json' })
    .end(JSON.stringify({ input_tokens: tokens, totalTokens: tokens }));
}

function reasonOf(error: unknown): string {
  const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
  return issue ? `${issue.path.join('.') || 'body'}: ${issue.message}` : messageOf(error);
}

/** The HTTP handler that stands between an agent program and the providers of its models. */
export function createMeter(options: MeterOptions) {
  const { providers, key, env, idleTimeoutMs } = options;
  const upstreams = new Map(providers.map((name) => [name, upstreamOf(name, env)]));
  let open = 0;

  function heldRequest(
    api: ModelApi,
    incoming: Parameters<ModelApi['read']>[0],
    response: ServerResponse,
  ): HeldRequest {
    const upstream = upstreams.get(api.provider);
    if (!upstream) {
      throw new Refusal(400, `This agent may call only these providers: ${providers.join(', ')}.`);
    }

    const read = api.read(incoming);
    const { body, mostPrompt } = maskAndMeasure(read.body, api.provider, options.mask);
    const call = { ...read, body };

    return {
      model: call.model,
      mostPrompt,
      maxTokens: call.maxTokens,

      refuse: (message) => answerError(response, 400, message),

      async send(maxTokens, signal) {
        const relayed = { call, mostPrompt, maxTokens, upstream, response, tally: api.tally() };
        const relay = new Relay(relayed, idleTimeoutMs);
        const abort = () => relay.abort();

        if (signal.aborted || response.destroyed || response.headersSent) abort();
        signal.addEventListener('abort', abort);
        response.once('close', abort);
        return relay.run().finally(() => signal.removeEventListener('abort', abort));
      },
    };
  }

  async function take(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '', 'http://meter');
    const api = APIS.find(({ path }) => path.test(url.pathname));

    if (!carries(request, key)) throw new Refusal(401, 'The key is not the one that was given.');
    if (request.method !== 'POST' || !(api || COUNTING.test(url.pathname))) {
      throw new Refusal(404, 'Only calls to a model are served here.');
    }
    if (open > MOST_OPEN) throw new Refusal(429, `${MOST_OPEN} calls are open already.`);

    const text = await bodyOf(request);
    if (!api) return answerCount(response, text);

    const incoming = {
      url,
      body: JSON.parse(text),
      header: (name: string) => request.headers[name]?.toString(),
      isOpenAi: isOpenAi(routeOf('openai', env)),
    };
    options.hold(heldRequest(api, incoming, response));
  }

  return (request: IncomingMessage, response: ServerResponse): void => {
    open++;
    response.once('close', () => open--);

    take(request, response).catch((error: unknown) => {
      const status = error instanceof Refusal ? error.status : 400;
      answerError(response, status, `Partitur's meter refused the request. ${reasonOf(error)}`);
    });
  };
}
