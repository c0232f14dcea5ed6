import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ErrorAnswer, Part, StreamedAnswer } from './answer.ts';
import { countTokens, OWN_CALL, sign } from './prompt.ts';
import type { InputUsage } from './prompt-cache.ts';

const HEARTBEAT_MS = 250;

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

function errorBody({ status, type, message, errorCode }: ErrorAnswer) {
  const error = {
    type: type ?? ERROR_TYPES[status] ?? 'api_error',
    message: message ?? 'Scripted error',
    ...(errorCode && { details: { error_code: errorCode } }),
  };
  return { type: 'error', error };
}

export function sendError(response: ServerResponse, answer: ErrorAnswer): void {
  response.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers });
  response.end(JSON.stringify(errorBody(answer)));
}

export interface Opening {
  model: string;
  maxTokens: number;
  showsThinking: boolean;
  promptDigest: string;
  usage: InputUsage;
  onBegin(): void;
}

/** The response to one admitted request. Block 0 is always signed thinking. */
export class Exchange {
  readonly #response: ServerResponse;
  readonly #opening: Opening;
  readonly #gone = new AbortController();
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(response: ServerResponse, opening: Opening) {
    this.#response = response;
    this.#opening = opening;

    response.on('close', () => {
      clearInterval(this.#heartbeat);
      this.#gone.abort();
    });
  }

  /** Aborts when the response is over or its client has left. */
  get signal(): AbortSignal {
    return this.#gone.signal;
  }

  /** Begins the response, and sends signs of thought until there is an answer. */
  think(): void {
    if (this.#response.headersSent || this.signal.aborted) return;

    const { model, usage, onBegin } = this.#opening;
    const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model };
    onBegin();
    this.#response.writeHead(200, { 'content-type': 'text/event-stream' });
    this.#emit('message_start', {
      message: {
        ...message,
        content: [],
        stop_reason: null,
        usage: { ...usage, output_tokens: 1 },
      },
    });

    this.#startBlock(0, { type: 'thinking', thinking: '', signature: '' });
    this.#beat(() => this.#delta(0, { type: 'thinking_delta', thinking: '' }));
  }

  /** Once the response has begun, an error can only come as an event. */
  fail(answer: ErrorAnswer): void {
    if (!this.#response.headersSent) sendError(this.#response, answer);
    else {
      this.#emit('error', errorBody(answer));
      this.#end();
    }
  }

  sendRaw(sse: string): void {
    if (!this.#response.headersSent) this.#response.setHeader('content-type', 'text/event-stream');
    this.#end(sse);
  }

  /** Resolves with the output tokens that it reported. Rejects if the client leaves in a pause. */
  async stream(answer: StreamedAnswer): Promise<number> {
    const { content, breaks } = answer;
    const { maxTokens, promptDigest, showsThinking } = this.#opening;
    const thinking = (showsThinking && answer.thought) || '';

    this.think();
    await this.#pause(answer.thinkMs);
    clearInterval(this.#heartbeat);
    if (thinking) this.#delta(0, { type: 'thinking_delta', thinking });
    this.#delta(0, { type: 'signature_delta', signature: sign(promptDigest, thinking) });
    this.#emit('content_block_stop', { index: 0 });

    const tokens = answer.outputTokens ?? countTokens(JSON.stringify(content));
    const natural = content.some((part) => part.type === 'tool_use') ? 'tool_use' : 'end_turn';
    const stop = answer.stop ?? (tokens > maxTokens ? 'max_tokens' : natural);

    for (const [at, part] of content.entries()) {
      const isCut = at === content.length - 1 && (breaks !== undefined || stop === 'max_tokens');
      await this.#sendPart(at + 1, part, isCut, answer.wordMs);
    }

    if (breaks) {
      this.#break(breaks);
      return 1;
    }

    const usage = { output_tokens: Math.min(tokens, maxTokens) };
    this.#emit('message_delta', { delta: { stop_reason: stop, stop_sequence: null }, usage });
    this.#emit('message_stop');
    this.#end();
    return usage.output_tokens;
  }

  async #sendPart(index: number, part: Part, isCut: boolean, wordMs?: number): Promise<void> {
    const whole = part.type === 'text' ? part.text : JSON.stringify(part.input);
    const sent = isCut ? whole.slice(0, Math.ceil(whole.length / 2)) : whole;

    if (part.type === 'tool_use') {
      this.#startBlock(index, { ...part, id: OWN_CALL + randomUUID().slice(-12), input: {} });
      this.#delta(index, { type: 'input_json_delta', partial_json: sent });
    } else {
      this.#startBlock(index, { type: 'text', text: '' });
      for (const text of wordMs === undefined ? [sent] : sent.split(/(?<=\s)(?=\S)/)) {
        this.#delta(index, { type: 'text_delta', text });
        await this.#pause(wordMs);
      }
    }

    if (!isCut) this.#emit('content_block_stop', { index });
  }

  #break(how: NonNullable<StreamedAnswer['breaks']>): void {
    if (how === 'drop') this.#response.write('\n', () => this.#response.destroy());
    else if (how === 'eof') this.#end();
    else if (how === 'pings') this.#beat(() => this.#emit('ping'));
    else if (how !== 'silence') this.fail({ status: 500, type: how.error });
  }

  #beat(send: () => void): void {
    if (!this.signal.aborted) this.#heartbeat = setInterval(send, HEARTBEAT_MS);
  }

  async #pause(ms: number | undefined): Promise<void> {
    if (ms) await sleep(ms, undefined, { signal: this.signal });
  }

  #startBlock(index: number, content_block: object): void {
    this.#emit('content_block_start', { index, content_block });
  }

  #delta(index: number, delta: object): void {
    this.#emit('content_block_delta', { index, delta });
  }

  #emit(type: string, fields: object = {}): void {
    this.#response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  }

  #end(last = ''): void {
    clearInterval(this.#heartbeat);
    this.#response.end(last);
  }
}
