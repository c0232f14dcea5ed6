import { createHash } from 'node:crypto';
import type {
  Api,
  AssistantMessage,
  Model,
  SimpleStreamOptions,
  StreamFunction,
} from '@earendil-works/pi-ai';
import { normalizeContext } from '@earendil-works/pi-ai/utils/transcript';
import { messageOf } from '../../../../machines/shared/errors.ts';
import { type Fault, NO_USAGE, type Usage } from '../../../../machines/shared/model.ts';
import { Attempt, LONGEST_TIMER_MS, safeToShow } from '../../attempt.ts';
import { type ErrorResponse, faultOfResponse, neverConnected, transient } from '../../faults.ts';
import type { ModelRequest, ModelResponse } from '../../model.ts';
import { unlessAborted } from '../../unless-aborted.ts';
import { directFetch } from '../direct-fetch.ts';
import { endingOf, readRefusal, statusOf } from './errors.ts';
import { contextOf, partsOf, signForeignCalls } from './messages.ts';
import type { Route } from './route.ts';

/** Bedrock's SDK takes no `fetch`, so its errors are known by their words alone. */
const UNREACHED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH/;

/** One request through pi-ai, from its sending to its response. */
export class PiAttempt extends Attempt {
  readonly #route: Route;
  readonly #request: ModelRequest;
  readonly #argumentTexts = new Map<number, string>();

  /** pi-ai fills this in as the reply streams. */
  #message: AssistantMessage | undefined;
  #hasResponse = false;
  #wasSent = false;
  #neverConnected = false;
  #refusal: ErrorResponse | undefined;
  /** Ends a think in which not even a ping comes. Undefined once the call is over. */
  #quiet: NodeJS.Timeout | undefined;

  constructor(route: Route, request: ModelRequest, idleTimeoutMs: number) {
    super({ model: request.model, ...route.variables }, idleTimeoutMs);
    this.#route = route;
    this.#request = request;
  }

  async run(stream: StreamFunction, model: Model<Api>): Promise<ModelResponse> {
    if (this.interruption) return { usage: NO_USAGE, fault: this.interruption };

    const giveUp = () => this.abort(this.silence(this.idleTimeoutMs));
    this.#quiet = setTimeout(giveUp, Math.min(this.idleTimeoutMs, LONGEST_TIMER_MS));
    let thrown: string | undefined;

    try {
      await this.watch(() => this.#read(stream, model));
    } catch (error) {
      thrown = messageOf(error);
    } finally {
      clearTimeout(this.#quiet);
      this.#quiet = undefined;
    }

    // What happens to the connection after a whole reply does not matter.
    const message = this.#message;
    const ending = message && endingOf(message, this.endpoint);
    if (!message || !ending) return this.#failed(thrown ?? message?.errorMessage ?? 'no reason');

    const usage = this.#usage;
    if (ending.fault) return { usage, fault: ending.fault };

    const parts = partsOf(message, this.#argumentTexts);
    return { usage, provider: this.#route.provider, parts, continues: false };
  }

  get #usage(): Usage {
    const { input, cacheWrite, cacheWrite1h, cacheRead, output } = this.#message?.usage ?? NO_USAGE;
    return {
      input,
      cacheWrite,
      cacheRead,
      output,
      ...(cacheWrite1h !== undefined && { cacheWrite1h }),
    };
  }

  async #read(stream: StreamFunction, model: Model<Api>): Promise<void> {
    const context = normalizeContext(contextOf(this.#request, model));
    const events = stream(model, context, this.#options(model))[Symbol.asyncIterator]();

    // An SDK does not heed the signal while it signs in. Later, it has a reply to close first.
    let next = await unlessAborted(events.next(), this.signal);
    for (; !next.done; next = await events.next()) {
      const event = next.value;
      if (event.type === 'done') this.#message = event.message;
      else if (event.type === 'error') this.#message = event.error;
      else this.#message = event.partial;

      if (event.type === 'start') this.#hasResponse = true;
      if (event.type === 'text_delta') this.#request.onText?.(event.delta);
      if (event.type === 'thinking_delta') this.#request.onThought?.(event.delta);
      if (event.type === 'toolcall_delta') {
        const before = this.#argumentTexts.get(event.contentIndex) ?? '';
        this.#argumentTexts.set(event.contentIndex, before + event.delta);
      }
    }
  }

  #options(model: Model<Api>): SimpleStreamOptions {
    const { maxTokens, effort = 'medium', conversation, cacheLifetime } = this.#request;
    const { api, options } = this.#route;
    const checksSignatures = api.startsWith('google') && /^gemini-(?![12]\.)/.test(model.id);

    return {
      ...options,
      maxTokens,
      // Without a level, pi-ai turns reasoning off.
      reasoning: model.reasoning ? effort : undefined,
      cacheRetention: cacheLifetime === '1h' ? 'long' : 'short',
      // Routes the calls that share a prefix to one cache.
      sessionId: createHash('sha256').update(conversation.prefix).digest('hex').slice(0, 32),
      identity: { userAgent: { custom: 'partitur' } },
      signal: this.signal,
      maxRetries: 0,
      timeoutMs: LONGEST_TIMER_MS,
      fetch: api === 'bedrock-converse-stream' ? undefined : (url, init) => this.#fetch(url, init),
      onPayload: checksSignatures ? signForeignCalls : undefined,
      // pi-ai takes the event in only after this returns.
      onProviderStreamEvent: () => void setImmediate(() => this.#progressed()),
    };
  }

  #progressed(): void {
    if (!this.#quiet) return;
    this.#quiet.refresh();

    const last = this.#message?.content.at(-1)?.type ?? 'thinking';
    if (this.#message?.rawStopReason) this.heard('ending');
    else this.heard(last === 'thinking' ? 'thinking' : 'replying');
  }

  /** pi-ai reduces an error to a sentence, and hides pings, so both are read here. */
  async #fetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
    this.#wasSent = true;
    const headers = this.#ownHeaders(new Headers(init?.headers));
    const response = await directFetch(url, { ...init, headers }).catch((error: unknown) => {
      this.#neverConnected = neverConnected(error);
      throw error;
    });

    const head = { status: response.status, headers: [...response.headers] };
    if (!response.ok) {
      const body = await response.text().catch(() => '');
      this.#refusal = readRefusal(response, body);
      return new Response(body || null, head);
    }

    this.#hasResponse = true;
    this.#progressed();
    const tap = new TransformStream({
      transform: (chunk, stream) => {
        this.#quiet?.refresh();
        stream.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(tap), head);
  }

  /** OpenAI's SDK adds headers from OpenAI's variables, whoever the request is for. */
  #ownHeaders(headers: Headers): Headers {
    const { provider, options } = this.#route;
    if (provider !== 'openrouter' && provider !== 'ollama') return headers;

    const kept = [...headers].filter(([name]) =>
      /^(accept|content-type|user-agent|x-session-id)$/.test(name),
    );
    return new Headers([...kept, ['authorization', `Bearer ${options.apiKey}`]]);
  }

  #failed(text: string): ModelResponse {
    const { endpoint } = this;
    const { secrets, api } = this.#route;
    const { maxTokens } = this.#request;
    const said = safeToShow(this.#refusal?.said ?? text, secrets);
    const free = (fault: Fault) => ({ usage: NO_USAGE, fault });

    if (this.#refusal)
      return free(faultOfResponse({ ...this.#refusal, said }, endpoint, maxTokens));
    if (this.interruption) return this.#broken(this.interruption);

    const status = this.#message && statusOf(this.#message);
    if (status) {
      const fault = faultOfResponse({ status, said }, endpoint, maxTokens);
      return this.#hasResponse ? this.#broken(fault) : free(fault);
    }
    if (this.#hasResponse) return this.#broken(transient(`The stream broke (${said})`, endpoint));
    if (this.#neverConnected || UNREACHED.test(text)) {
      return free(transient(`The API could not be reached (${said})`, endpoint));
    }

    const wasSent =
      api === 'bedrock-converse-stream'
        ? !/credential|token|region|url/i.test(text)
        : this.#wasSent;
    if (wasSent) return this.#broken(transient(`No response came (${said})`, endpoint));

    return free({
      kind: 'account',
      message: `The model client is not set up (${said}). Check ${endpoint.keyVariable} and ${endpoint.urlVariable}.`,
    });
  }

  #broken(fault: Fault): ModelResponse {
    const { conversation, maxTokens } = this.#request;
    return { ...this.billSoFar(this.#usage, { bytes: conversation.bytes, maxTokens }), fault };
  }
}
