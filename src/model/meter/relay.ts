import type { ServerResponse } from 'node:http';
import { createParser } from 'eventsource-parser';
import * as z from 'zod';
import { messageOf } from '../../../machines/shared/errors.ts';
import { type Bill, type Fault, NO_USAGE, tokensOf } from '../../../machines/shared/model.ts';
import { Attempt, safeToShow, withoutKeys } from '../attempt.ts';
import { faultOfResponse, neverConnected, transient } from '../faults.ts';
import { wellFormedJson } from '../providers/messages-api/json.ts';
import { readRefusal, statusInWords } from '../providers/pi/errors.ts';
import type { Upstream } from '../providers/upstream.ts';
import { hasInput, PLACEHOLDER_OUTPUT } from '../unreported.ts';
import { answerError } from './answer.ts';
import type { Call, Tally } from './apis/api.ts';

const RETURNED_HEADERS = /^(content-type|retry-after(-ms)?|(x-)?request-id|x-should-retry)$/;

const failure = z.object({ message: z.string(), type: z.unknown(), code: z.unknown() }).partial({
  type: true,
  code: true,
});

/** The shapes of an error in mid-stream. */
const streamError = z.union([
  z.object({ error: failure }).transform(({ error }) => error),
  z.object({ response: z.object({ error: failure }) }).transform(({ response }) => response.error),
  failure.extend({ type: z.literal('error') }),
]);

export interface Relayed {
  call: Call;
  mostPrompt: number;
  maxTokens: number;
  tally: Tally;
  upstream: Upstream;
  response: ServerResponse;
}

interface Outcome {
  bill: Bill;
  fault?: Fault;
}

/** One request of an agent program, from its sending to its bill. */
export class Relay extends Attempt {
  readonly #relayed: Relayed;
  #receivedBytes = 0;
  #reported: Fault | undefined;

  constructor(relayed: Relayed, idleTimeoutMs: number) {
    super({ model: relayed.call.model, ...relayed.upstream.variables }, idleTimeoutMs);
    this.#relayed = relayed;
  }

  async run(): Promise<Outcome> {
    const outcome = this.interruption
      ? { bill: { usage: NO_USAGE }, fault: this.interruption }
      : await this.watch(() => this.#exchange()).catch((error) => this.#failed(error));

    const { response, tally } = this.#relayed;
    const { fault } = outcome;

    if (!response.headersSent) {
      answerError(response, fault?.kind === 'transient' ? 502 : 400, fault?.message ?? '');
    } else if (tally.hasStopped || this.#reported || response.writableEnded) response.end();
    // A clean end would pass for a whole reply.
    else response.destroy();

    return outcome;
  }

  async #exchange(): Promise<Outcome> {
    const { call, maxTokens, upstream, response, tally } = this.#relayed;
    if (!call.isStreamed) this.heard('thinking');

    const answer = await upstream.post(call.path, {
      headers: { ...call.headers, 'content-type': 'application/json' },
      body: wellFormedJson({ ...call.body, ...call.limit(maxTokens) }),
      signal: this.signal,
    });
    if (!answer.ok) return this.#refused(answer);

    if (answer.headers.get('content-type')?.includes('text/event-stream')) {
      this.#begin(answer);
      await this.#stream(answer);
    } else {
      const text = await answer.text();
      this.#take(text);
      this.#begin(answer);
      response.end(this.#safe(text));
    }

    const cut = tally.hasStopped ? undefined : transient('The reply ended early', this.endpoint);
    return this.#billed(this.#reported ?? cut);
  }

  #begin({ status, headers }: Response): void {
    const returned = [...headers]
      .filter(([name]) => RETURNED_HEADERS.test(name))
      .flatMap(([name, value]) => [name, this.#safe(value)]);
    this.#relayed.response.writeHead(status, returned).flushHeaders();
  }

  /** Passes whole events on, so that no key hides across two chunks. */
  async #stream({ body }: Response): Promise<void> {
    const { response, tally } = this.#relayed;
    const write = (text: string) => response.write(this.#safe(text));
    const decoder = new TextDecoder();

    const parser = createParser({
      onComment: () => write(':\n\n'),
      onEvent: ({ event, data }) => {
        this.#take(data);
        write(`${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`);
      },
    });

    for await (const chunk of body ?? []) {
      parser.feed(decoder.decode(chunk, { stream: true }));
      this.heard(tally.hasStopped ? 'ending' : 'replying');
    }
    // Some servers leave out the blank line after the last event.
    parser.feed('\n\n');
  }

  #take(json: string): void {
    this.#receivedBytes += json.length;

    try {
      for (const event of [JSON.parse(json)].flat()) {
        const error = streamError.safeParse(event).data;
        if (error) this.#reported = this.#faultOf(error);
        this.#relayed.tally.take(event);
      }
    } catch {
      // Such as `[DONE]`. Counts that are lost so are billed as unconfirmed.
    }
  }

  #faultOf({ message, type, code }: z.infer<typeof failure>): Fault {
    const status = typeof code === 'number' ? code : statusInWords(`${type} ${code} ${message}`);
    const refusal = { status: status ?? 500, said: this.#said(message) };
    return faultOfResponse(refusal, this.endpoint, this.#relayed.maxTokens);
  }

  async #refused(answer: Response): Promise<Outcome> {
    const { response, maxTokens } = this.#relayed;
    const text = await answer.text().catch(() => '');
    const refusal = readRefusal(answer, text);
    const said = this.#said(refusal.said);

    // A redirect is not passed on.
    if (answer.status >= 400) {
      this.#begin(answer);
      response.end(this.#safe(text));
    }
    return {
      bill: { usage: NO_USAGE },
      fault: faultOfResponse({ ...refusal, said }, this.endpoint, maxTokens),
    };
  }

  #failed(error: unknown): Outcome {
    const { response, tally } = this.#relayed;
    const said = this.#said(messageOf(error));

    // What happens to the connection after a whole reply does not matter.
    if (tally.hasStopped) return this.#billed(this.#reported);
    if (this.interruption) return this.#billed(this.#reported ?? this.interruption);

    if (!response.headersSent && neverConnected(error)) {
      const fault = transient(`The API could not be reached (${said})`, this.endpoint);
      return { bill: { usage: NO_USAGE }, fault };
    }
    return this.#billed(this.#reported ?? transient(`The call broke (${said})`, this.endpoint));
  }

  /** What the provider did not count is billed at the most that it can have been. */
  #billed(fault: Fault | undefined): Outcome {
    const { call, tally, mostPrompt, maxTokens } = this.#relayed;
    const { usage, hasStopped, premium = call.premium } = tally;

    // Nobody sees how far a reply has come that is not streamed.
    const byTime = this.billSoFar(usage, { bytes: 0, maxTokens }).unconfirmed?.output ?? 0;
    const byBytes = Math.min(maxTokens, call.isStreamed ? this.#receivedBytes : maxTokens);

    const unconfirmed = {
      ...NO_USAGE,
      input: hasInput(usage) ? 0 : mostPrompt,
      output:
        hasStopped && usage.output > PLACEHOLDER_OUTPUT
          ? 0
          : Math.max(byTime, byBytes - usage.output),
    };
    return {
      bill: {
        usage,
        ...(tokensOf(unconfirmed) > 0 && { unconfirmed }),
        ...(premium && { premium }),
      },
      ...(fault && { fault }),
    };
  }

  #safe(text: string): string {
    return withoutKeys(text, this.#relayed.upstream.secrets);
  }

  #said(text: string): string {
    return safeToShow(text, this.#relayed.upstream.secrets);
  }
}
