import { type Bill, type Fault, NO_USAGE, type Usage } from '../../machines/shared/model.ts';
import { headline } from '../../machines/shared/text.ts';
import { type Endpoint, transient } from './faults.ts';
import { hasInput, mostTokensIn } from './unreported.ts';

/** Faster than any real model, so that a broken call is never billed too low. */
const OUTPUT_TOKENS_PER_MS = 0.5;

/** A longer delay would overflow, and fire at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A shorter key is a placeholder, and hiding it would garble ordinary words. */
const SHORTEST_KEY = 8;

/** A model that thinks may show nothing for this many idle limits: an hour by default. */
const THINKING_FACTOR = 12;

/** How long a whole reply waits for late usage figures, and for its connection to be reusable. */
const ENDING_MS = 1_000;

const ABORTED: Fault = { kind: 'aborted', message: 'The model call was stopped.' };

/** What a stream is doing, which says how long it may go without content. */
export type Phase = 'replying' | 'thinking' | 'ending';

/** The life of one request to any provider: its signal, its silences, and its bill if it breaks. */
export class Attempt {
  readonly endpoint: Endpoint;
  readonly idleTimeoutMs: number;
  /** Why this side ended the call, if it did. */
  interruption: Fault | undefined;

  readonly #controller = new AbortController();
  #sentAt = 0;
  #phase: Phase | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(endpoint: Endpoint, idleTimeoutMs: number) {
    this.endpoint = endpoint;
    this.idleTimeoutMs = idleTimeoutMs;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  abort(fault: Fault = ABORTED): void {
    this.interruption ??= fault;
    this.#controller.abort();
  }

  /** Runs the request, and aborts it if `heard` is not called in time. */
  async watch<T>(request: () => Promise<T>): Promise<T> {
    this.#sentAt = performance.now();
    this.heard('replying');

    try {
      return await request();
    } finally {
      clearTimeout(this.#timer);
    }
  }

  heard(phase: Phase): void {
    if (phase === this.#phase) return void this.#timer?.refresh();

    const idle = this.idleTimeoutMs;
    const limit = { replying: idle, thinking: idle * THINKING_FACTOR, ending: ENDING_MS }[phase];

    clearTimeout(this.#timer);
    this.#phase = phase;
    this.#timer = setTimeout(
      () => this.abort(this.silence(limit)),
      Math.min(limit, LONGEST_TIMER_MS),
    );
  }

  silence(silentMs: number): Fault {
    const cause = `The model sent nothing for ${silentMs / 1000} s`;
    return { ...transient(cause, this.endpoint), silentMs };
  }

  /** The bill of a call that broke before its final counts came. */
  billSoFar(usage: Usage, sent: { bytes: number; maxTokens: number }): Bill {
    const elapsedMs = performance.now() - this.#sentAt;
    const mostOutput = Math.min(sent.maxTokens, Math.ceil(elapsedMs * OUTPUT_TOKENS_PER_MS));

    const unconfirmed = {
      ...NO_USAGE,
      input: hasInput(usage) ? 0 : mostTokensIn(sent.bytes),
      output: Math.max(0, mostOutput - usage.output),
    };
    return { usage, unconfirmed };
  }
}

/** Proxies and header checks quote keys. */
export function withoutKeys(text: string, keys: readonly unknown[]): string {
  return keys.reduce<string>(
    (rest, key) =>
      typeof key === 'string' && key.length >= SHORTEST_KEY
        ? rest.replaceAll(key.trim(), '[key]')
        : rest,
    text,
  );
}

/** An error's text on one line, with no key in it. */
export function safeToShow(text: string, keys: readonly unknown[]): string {
  return headline(withoutKeys(text, keys), 500);
}
