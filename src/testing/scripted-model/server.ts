import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../../machines/shared/errors.ts';
import { type Answer, type ErrorAnswer, inFull } from './answer.ts';
import { Exchange, sendError } from './exchange.ts';
import type { Prompt } from './prompt.ts';
import { type InputUsage, PromptCache } from './prompt-cache.ts';
import type { RequestBody } from './request.ts';
import { admit } from './rules.ts';
import { readScene, type Scene } from './scene.ts';

const LARGEST_REQUEST_BYTES = 32 * 1024 * 1024;

export interface ScriptedRequest extends Scene {
  body: RequestBody;
  bytes: number;
  /** By `performance.now()`. */
  arrivedAt: number;
  /** Output is zero until a reply has been streamed. */
  usage: InputUsage & { output_tokens: number };
  /** Aborts when the response is over or its client has left. */
  signal: AbortSignal;
  /** Begins the response now, and keeps it alive for as long as the answer takes. */
  think(): void;
}

export type Responder = (request: ScriptedRequest) => Answer | Promise<Answer>;

export interface ScriptedModelOptions {
  /** A free one by default. The address is always loopback. */
  port?: number;
  /** A prompt of more tokens than this is refused as too long. */
  window?: number;
  /** What the cache runs out by, such as a `VirtualClock`. By default, real time. */
  clock?: { now(): number };
}

export interface ScriptedModel {
  url: string;
  /** Points a process at this server. */
  env: { ANTHROPIC_API_KEY: string; ANTHROPIC_BASE_URL: string };
  /** The admitted requests, in order of arrival. */
  requests: ScriptedRequest[];
  /** Why requests were refused as invalid, and what scripts threw. A sound run leaves it empty. */
  rejections: string[];
  close(): Promise<void>;
}

/**
 * Serves the streaming Messages API on loopback, as strictly as the real one, from a script.
 *
 * @example
 * const model = await startScriptedModel(() => 'Nothing to do.');
 * await startRun({ goal: 'Look around.', env: { ...process.env, ...model.env } });
 */
export async function startScriptedModel(
  respond: Responder,
  { port = 0, window = 1_000_000, clock = Date }: ScriptedModelOptions = {},
): Promise<ScriptedModel> {
  const endpoint = new Endpoint(respond, window, new PromptCache(clock));
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    endpoint.serve(request, response).catch(() => response.destroy());
  });

  await once(server.listen(port, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    env: { ANTHROPIC_API_KEY: 'scripted-model-key', ANTHROPIC_BASE_URL: url },
    requests: endpoint.requests,
    rejections: endpoint.rejections,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

interface Admitted {
  body: RequestBody;
  prompt: Prompt;
  bytes: number;
}

class Endpoint {
  readonly requests: ScriptedRequest[] = [];
  readonly rejections: string[] = [];

  readonly #cache: PromptCache;
  readonly #respond: Responder;
  readonly #window: number;

  constructor(respond: Responder, window: number, cache: PromptCache) {
    this.#cache = cache;
    this.#respond = respond;
    this.#window = window;
  }

  /** Rejects only when the client has left. */
  async serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const admitted = this.#admit(incoming, Buffer.concat(await incoming.toArray()));
    if ('status' in admitted) return sendError(response, admitted);

    const { body, prompt, bytes } = admitted;
    const { usage, publish } = this.#cache.use(body.model, prompt);
    const exchange = new Exchange(response, {
      model: body.model,
      maxTokens: body.max_tokens,
      showsThinking: body.thinking?.display === 'summarized',
      promptDigest: prompt.digest,
      usage,
      onBegin: publish,
    });

    const request: ScriptedRequest = {
      ...readScene(body),
      body,
      bytes,
      arrivedAt: performance.now(),
      usage: { ...usage, output_tokens: 0 },
      signal: exchange.signal,
      think: () => exchange.think(),
    };
    this.requests.push(request);

    const answer = await this.#ask(request);
    if ('status' in answer) exchange.fail(answer);
    else if ('sse' in answer) exchange.sendRaw(answer.sse);
    else request.usage.output_tokens = await exchange.stream(answer);
  }

  #admit({ method, url = '', headers }: IncomingMessage, raw: Buffer): Admitted | ErrorAnswer {
    if (method !== 'POST' || url.split('?')[0] !== '/v1/messages') {
      return { status: 404, message: 'The scripted model serves only POST /v1/messages' };
    }
    if (!headers.authorization && !headers['x-api-key']) {
      return { status: 401, message: 'A key is required. Any will do' };
    }
    if (raw.length > LARGEST_REQUEST_BYTES) return { status: 413, message: 'Request too large' };

    try {
      const { body, prompt } = admit(raw.toString());
      if (prompt.tokens <= this.#window) return { body, prompt, bytes: raw.length };

      const message = `prompt is too long: ${prompt.tokens} tokens > ${this.#window} maximum`;
      return { status: 400, message };
    } catch (error) {
      return this.#reject(messageOf(error));
    }
  }

  async #ask(request: ScriptedRequest): Promise<ReturnType<typeof inFull>> {
    try {
      return inFull(await this.#respond(request));
    } catch (error) {
      request.signal.throwIfAborted();
      return this.#reject(`The script for ${request.who} threw: ${messageOf(error)}`);
    }
  }

  #reject(message: string): ErrorAnswer {
    this.rejections.push(message);
    return { status: 400, message };
  }
}
