import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf } from '../../machines/shared/errors.ts';
import type { JournalRecord } from '../kernel/record.ts';
import type { ObservedRun, Observer } from '../run/parts.ts';
import { readJsonFile, writeJsonFile } from '../store/json-file.ts';
import { batchSizeOf, whyNotSent } from './export.ts';
import { sendSpans } from './otlp.ts';
import { type TraceSettings, traceSettings } from './settings.ts';
import type { Span } from './span.ts';
import { Spans } from './spans.ts';

const INTERVAL_MS = 1_000;

/** Once the run has let go, a request may be this old before it is given up. */
const PATIENCE_MS = 1_500;

/** With this many unsent, the collector is left alone. The journal still has them all. */
const MOST_WAITING = 50_000;

const markSchema = z.object({ sent: z.int() });

/**
 * Sends spans as they end, and those that an earlier owner left unsent. The run never waits for it.
 * A span is known by its place among the run's, so the number that were sent is all that is stored.
 */
class Tracer implements Observer {
  readonly #run: ObservedRun;
  readonly #settings: TraceSettings;
  readonly #warn: (warning: string) => void;
  readonly #fold: Spans;
  readonly #markFile: string;
  readonly #closed = new AbortController();

  #records: JournalRecord[] = [];
  #waiting: Span[] = [];
  #seq = 0;
  #folded = 0;
  #sent: number;

  constructor(run: ObservedRun, settings: TraceSettings, warn: (warning: string) => void) {
    this.#run = run;
    this.#settings = settings;
    this.#warn = warn;
    this.#fold = new Spans(run.id, settings.sendsContent);
    this.#markFile = join(run.directory, 'trace.json');
    this.#sent = readJsonFile(this.#markFile, markSchema)?.sent ?? 0;
  }

  record(record: JournalRecord): void {
    if (!this.#closed.signal.aborted) this.#records.push(record);
  }

  close(): void {
    this.#closed.abort();
  }

  async follow(): Promise<void> {
    const { signal } = this.#closed;
    let failure: unknown;

    if (this.#run.hasAPast) for await (const records of this.#run.store.read()) this.#take(records);

    for (let isLast = false; !isLast && this.#waiting.length < MOST_WAITING; ) {
      isLast = signal.aborted;
      this.#take(this.#records.splice(0));

      const began = performance.now();
      failure = await this.#flush().catch((error) => error);
      if (failure && signal.aborted && performance.now() - began >= PATIENCE_MS) break;

      await sleep(INTERVAL_MS, undefined, { signal }).catch(() => {});
    }

    this.close();
    if (failure) {
      const later = `\`partitur trace ${this.#run.id}\` sends it again.`;
      this.#warn(`${whyNotSent(failure)} ${later}`);
    }
  }

  #take(records: JournalRecord[]): void {
    for (const record of records.filter(({ seq }) => seq > this.#seq)) {
      this.#seq = record.seq;
      for (const span of this.#fold.apply(record)) {
        if (++this.#folded > this.#sent) this.#waiting.push(span);
      }
    }
  }

  async #flush(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.slice(0, batchSizeOf(this.#settings));
      await this.#send(batch);

      this.#waiting.splice(0, batch.length);
      this.#sent += batch.length;
      writeJsonFile(this.#markFile, { sent: this.#sent });
    }
  }

  async #send(batch: Span[]): Promise<void> {
    const giveUp = new AbortController();
    const done = new AbortController();
    const { signal } = this.#closed;

    sleep(PATIENCE_MS, undefined, { signal: done.signal })
      .then(() => (signal.aborted ? [] : once(signal, 'abort', { signal: done.signal })))
      .then(() => giveUp.abort(new Error('it did not answer in time')))
      .catch(() => {});

    await sendSpans(batch, this.#run.id, this.#settings, giveUp.signal).finally(() => done.abort());
  }
}

/** Undefined if the variables make no sense. That is no reason to stop a run. */
export function traceRun(
  run: ObservedRun,
  env: NodeJS.ProcessEnv,
  warn: (warning: string) => void,
): Observer | undefined {
  const report = (error: unknown) => warn(`The run is not traced. ${messageOf(error)}`);

  try {
    const tracer = new Tracer(run, traceSettings(env), warn);
    tracer
      .follow()
      .catch(report)
      .finally(() => tracer.close());
    return tracer;
  } catch (error) {
    report(error);
    return undefined;
  }
}
