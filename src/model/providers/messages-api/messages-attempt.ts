import { ZodError } from 'zod';
import { messageOf } from '../../../../machines/shared/errors.ts';
import { type Fault, NO_USAGE } from '../../../../machines/shared/model.ts';
import { Attempt, safeToShow } from '../../attempt.ts';
import { faultOfResponse, neverConnected, transient } from '../../faults.ts';
import type { ModelRequest, ModelResponse } from '../../model.ts';
import { faultOfStop, isApiError, isTimeout, statusOf } from './errors.ts';
import { requestBody } from './request.ts';
import { StreamedReply } from './streamed-reply.ts';
import type { Transport } from './transport.ts';

export const VARIABLES = { keyVariable: 'ANTHROPIC_API_KEY', urlVariable: 'ANTHROPIC_BASE_URL' };

/** One request to the Messages API, from its sending to its response. */
export class MessagesAttempt extends Attempt {
  readonly #transport: Transport;
  readonly #maxTokens: number;
  readonly #body: Buffer[];
  readonly #reply: StreamedReply;
  #hasResponse = false;

  constructor(transport: Transport, request: ModelRequest, idleTimeoutMs: number) {
    super({ model: request.model, ...(transport.client.variables ?? VARIABLES) }, idleTimeoutMs);

    this.#transport = transport;
    this.#maxTokens = request.maxTokens;
    this.#body = requestBody(request);
    this.#reply = new StreamedReply(request);
  }

  async run(onBegin: () => void): Promise<ModelResponse> {
    const response = await this.#respond(onBegin);
    const { premium } = this.#reply;
    return premium ? { ...response, premium } : response;
  }

  async #respond(onBegin: () => void): Promise<ModelResponse> {
    if (this.interruption) return { usage: NO_USAGE, fault: this.interruption };

    try {
      await this.watch(() => this.#stream(onBegin));
    } catch (error) {
      // What happens to the connection after a whole reply does not matter.
      if (!this.#reply.isWhole) return this.#failed(error);
    }

    if (this.#reply.isWhole) return this.#finished();
    return this.#broken(
      this.interruption ?? this.#transient('The stream ended before the reply did'),
    );
  }

  async #stream(onBegin: () => void): Promise<void> {
    const limit = Math.ceil(this.idleTimeoutMs);
    // A transport hides pings, but they reset its own timer, which so ends a think that lacks them.
    const options = {
      signal: this.signal,
      maxRetries: 0,
      timeout: limit,
      streamIdleTimeout: limit,
    };

    await this.#transport.stream(this.#body, options, {
      onResponse: () => {
        this.#hasResponse = true;
      },
      onEvent: (event) => {
        if (!this.#reply.hasBegun) onBegin();
        this.#reply.take(event);
        this.heard(this.#reply.phase);
      },
    });
  }

  #finished(): ModelResponse {
    const { usage, stopReason } = this.#reply;
    const fault = faultOfStop(this.#reply, this.endpoint);

    if (fault) return { usage, fault };
    return { usage, content: this.#reply.content(), continues: stopReason === 'pause_turn' };
  }

  #failed(error: unknown): ModelResponse {
    if (this.interruption) return this.#broken(this.interruption);

    const said = this.#describe(error);
    const free = (fault: Fault) => ({ usage: NO_USAGE, fault });

    if (isApiError(error) && (error.status || error.error)) {
      const { errorCode: code, headers } = error;
      const response = { status: statusOf(error), code, said, headers };
      const fault = faultOfResponse(response, this.endpoint, this.#maxTokens);
      return this.#hasResponse ? this.#broken(fault) : free(fault);
    }
    if (isTimeout(error)) return this.#broken(this.silence(this.idleTimeoutMs));
    if (this.#hasResponse) return this.#broken(this.#transient(`The stream broke (${said})`));
    if (neverConnected(error))
      return free(this.#transient(`The API could not be reached (${said})`));
    if (isApiError(error)) return this.#broken(this.#transient(`No response came (${said})`));

    // The client could not even form the request.
    return free({
      kind: 'account',
      message: `The model client is not set up (${said}). Check ${this.endpoint.keyVariable} and ${this.endpoint.urlVariable}.`,
    });
  }

  #transient(cause: string): Fault {
    return transient(cause, this.endpoint);
  }

  #broken(fault: Fault): ModelResponse {
    const { usage, stopReason } = this.#reply;
    // The final counts come with the stop reason.
    if (stopReason) return { usage, fault };

    const bytes = this.#body.reduce((sum, piece) => sum + piece.length, 0);
    return { ...this.billSoFar(usage, { bytes, maxTokens: this.#maxTokens }), fault };
  }

  #describe(error: unknown): string {
    const { apiKey, authToken } = this.#transport.client;
    let text = error instanceof ZodError ? 'an event had the wrong shape' : messageOf(error);
    if (isApiError(error) && error.apiMessage) {
      text = `${error.status ?? error.type}: ${error.apiMessage}`;
    }
    return safeToShow(text, [apiKey, authToken]);
  }
}
