import { ZodError } from 'zod';
import { messageOf } from '../../../../machines/shared/errors.ts';
import { type Bill, type Fault, NO_USAGE, tokensOf } from '../../../../machines/shared/model.ts';
import { headline } from '../../../../machines/shared/text.ts';
import type { ModelRequest, ModelResponse } from '../../model.ts';
import { unlessAborted } from '../../unless-aborted.ts';
import { faultOfResponse, faultOfStop, isApiError, neverConnected, transient } from './faults.ts';
import { requestFields } from './request.ts';
import { StreamedReply } from './streamed-reply.ts';
import type { Transport } from './transport.ts';

// Both are on the dear side of any real model, so that a broken call is never billed too low.
const OUTPUT_TOKENS_PER_MS = 0.5;
const BYTES_PER_TOKEN = 2;

/** A shorter key is a placeholder, and hiding it would garble ordinary words. */
const SHORTEST_KEY = 8;

const ABORTED: Fault = { kind: 'aborted', message: 'The model call was stopped.' };

/** One request, from its sending to its response. */
export class Attempt {
  readonly #transport: Transport;
  readonly #request: ModelRequest;
  readonly #idleTimeoutMs: number;
  readonly #body: Buffer[];
  readonly #reply: StreamedReply;
  readonly #controller = new AbortController();
  /** Why this side ended the call, if it did. */
  #interruption: Fault | undefined;
  #sentAt = 0;
  #hasResponse = false;

  constructor(transport: Transport, request: ModelRequest, idleTimeoutMs: number) {
    const { model, maxTokens, conversation, postscript, onText } = request;
    const head = `{"model":${JSON.stringify(model)},"max_tokens":${maxTokens},"stream":true,`;

    this.#transport = transport;
    this.#request = request;
    this.#idleTimeoutMs = idleTimeoutMs;
    this.#body = [Buffer.from(head), ...requestFields(conversation, postscript), Buffer.from('}')];
    this.#reply = new StreamedReply(onText);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  abort(fault: Fault = ABORTED): void {
    this.#interruption ??= fault;
    this.#controller.abort();
  }

  async run(onBegin: () => void): Promise<ModelResponse> {
    if (this.#interruption) return { usage: NO_USAGE, fault: this.#interruption };

    try {
      await this.#stream(onBegin);
    } catch (error) {
      // What happens to the connection after a whole reply does not matter.
      if (!this.#reply.hasEnded) return this.#failed(error);
    }

    if (this.#reply.hasEnded) return this.#finished();
    return this.#broken(this.#interruption ?? transient('The stream ended before the reply did'));
  }

  async #stream(onBegin: () => void): Promise<void> {
    const limit = this.#idleTimeoutMs;
    // The SDK's own idle timer is reset by pings, which a stalled stream goes on sending.
    const idle = setTimeout(
      () => this.abort(transient(`The model sent nothing for ${limit / 1000} s`)),
      limit,
    );

    try {
      this.#sentAt = performance.now();
      const sending = this.#transport.send(this.#body, {
        signal: this.signal,
        maxRetries: 0,
        timeout: Math.ceil(limit),
        streamIdleTimeout: null,
      });
      // The SDK does not heed the signal while it fetches a token.
      const events = await unlessAborted(sending, this.signal);
      this.#hasResponse = true;

      for await (const event of events) {
        idle.refresh();
        if (!this.#reply.hasBegun) onBegin();
        this.#reply.take(event);
      }
    } finally {
      clearTimeout(idle);
    }
  }

  #finished(): ModelResponse {
    const { usage, stopReason, refusalCategory } = this.#reply;
    const fault = faultOfStop(stopReason, refusalCategory);
    if (fault) return { usage, fault };

    try {
      return { usage, content: this.#reply.content(), continues: stopReason === 'pause_turn' };
    } catch (error) {
      return { usage, fault: transient(`The reply was malformed (${this.#describe(error)})`) };
    }
  }

  #failed(error: unknown): ModelResponse {
    if (this.#interruption) return this.#broken(this.#interruption);

    const said = this.#describe(error);
    const free = (fault: Fault) => ({ usage: NO_USAGE, fault });

    if (isApiError(error) && (error.status || error.error)) {
      const fault = faultOfResponse(error, said, this.#request.model);
      return this.#hasResponse ? this.#broken(fault) : free(fault);
    }
    if (this.#hasResponse) return this.#broken(transient(`The stream broke (${said})`));
    if (neverConnected(error)) return free(transient(`The API could not be reached (${said})`));
    if (isApiError(error)) return this.#broken(transient(`No response came (${said})`));

    // The client could not even form the request.
    return free({
      kind: 'account',
      message: `The model client is not set up (${said}). Check ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL, then resume the run.`,
    });
  }

  #broken(fault: Fault): ModelResponse {
    return { ...this.#billSoFar(), fault };
  }

  #billSoFar(): Bill {
    const { usage, stopReason } = this.#reply;
    // The final counts come with the stop reason.
    if (stopReason) return { usage };

    const elapsedMs = performance.now() - this.#sentAt;
    const mostOutput = Math.min(
      this.#request.maxTokens,
      Math.ceil(elapsedMs * OUTPUT_TOKENS_PER_MS),
    );
    const bytes = this.#body.reduce((sum, piece) => sum + piece.length, 0);
    const isInputReported = tokensOf(usage) > usage.output;

    const unconfirmed = {
      ...NO_USAGE,
      input: isInputReported ? 0 : Math.ceil(bytes / BYTES_PER_TOKEN),
      output: Math.max(0, mostOutput - usage.output),
    };
    return { usage, unconfirmed };
  }

  /** The error on one line. Proxies and header checks quote the key, so it is taken out. */
  #describe(error: unknown): string {
    const { apiKey, authToken } = this.#transport.client;
    let text = error instanceof ZodError ? 'an event had the wrong shape' : messageOf(error);
    if (isApiError(error) && error.apiMessage) {
      text = `${error.status ?? error.type}: ${error.apiMessage}`;
    }

    for (const key of [apiKey, authToken]) {
      if (typeof key === 'string' && key.length >= SHORTEST_KEY) {
        text = text.replaceAll(key.trim(), '[key]');
      }
    }
    return headline(text, 500);
  }
}
