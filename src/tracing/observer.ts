import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf } from '../../machines/shared/errors.ts';
import type { JournalRecord } from '../kernel/record.ts';
import type { ObservedRun, Observer } from '../run/parts.ts';
import { readJsonFile, writeJsonFile } from '../store/json-file.ts';
import { backoffOf, type Failure, sendBatch, whyNotSent } from './collector.ts';
import { batchesOf } from './otlp.ts';
import { type TraceSettings, traceSettings } from './settings.ts';
import { Spans } from './spans.ts';

const INTERVAL_MS = 1_000;

/** Once the run has let go, a request may be this old before it is given up. */
const PATIENCE_MS = 1_500;

/** No request begins later than this after the run has let go. */
const LAST_REQUEST_MS = 3_000;

const FAILURES_BEFORE_A_WARNING = 3;

/** More records than these are not kept for a collector that lags. They are read from the journal. */
const MOST_KEPT = 5_000;

const markSchema = z.object({ sent: z.int() });

/**
 * Sends spans as they end, and those that an earlier owner left unsent. The run never waits for it.
 * A span is known by its place among the run's, so the number that were sent is all that is stored.
 */
class Tracer implements Observer {
  readonly #run: ObservedRun;
  readonly #settings: TraceSettings;
  readonly #warn: (warning: string) => void;
  readonly #closed = new AbortController();

  #kept: JournalRecord[] = [];
  /** Whether the journal has records that are neither folded nor kept. */
  #isBehind: boolean;
  #closedAt = Number.POSITIVE_INFINITY;
  #hasWarned = false;

  constructor(run: ObservedRun, settings: TraceSettings, warn: (warning: string) => void) {
    this.#run = run;
    this.#settings = settings;
    this.#warn = warn;
    this.#isBehind = run.hasAPast;
  }

  record(record: JournalRecord): void {
    if (this.#kept.push(record) <= MOST_KEPT) return;
    this.#kept = [];
    this.#isBehind = true;
  }

  close(): void {
    this.#closedAt = performance.now();
    this.#closed.abort();
  }

  async follow(): Promise<void> {
    const { id, directory } = this.#run;
    const fold = new Spans(id, this.#settings.sendsContent);
    const markFile = join(directory, 'trace.json');

    let sent = readJsonFile(markFile, markSchema)?.sent ?? 0;
    let folded = 0;
    let seq = 0;

    for await (const records of this.#records()) {
      const unsent = records
        .filter((record) => record.seq > seq)
        .flatMap((record) => fold.apply(record))
        .filter(() => ++folded > sent);
      seq = Math.max(seq, records.at(-1)?.seq ?? 0);

      for (const batch of batchesOf(unsent, id)) {
        if (!(await this.#deliver(batch))) return;
        sent += batch.length;
        writeJsonFile(markFile, { sent });
      }
    }
  }

  /** Every record of the run, without a gap. Some come twice. */
  async *#records(): AsyncGenerator<JournalRecord[]> {
    for (let isLast = false; !isLast; ) {
      isLast = this.#closed.signal.aborted;

      if (this.#isBehind) {
        this.#isBehind = false;
        yield* this.#run.store.read();
      } else {
        yield this.#kept.splice(0);
        await this.#wait(INTERVAL_MS);
      }
    }
  }

  /** Tries until the batch is settled. False if the run has let go first. */
  async #deliver(batch: string[]): Promise<boolean> {
    for (let tries = 1; performance.now() - this.#closedAt < LAST_REQUEST_MS; tries++) {
      const failure = await this.#send(batch);
      if (!failure) return true;

      const isOver = this.#closed.signal.aborted;
      if (failure.isOfTheBatch || isOver || tries >= FAILURES_BEFORE_A_WARNING) this.#tell(failure);
      if (failure.isOfTheBatch) return true;
      if (isOver) return false;

      await this.#wait(backoffOf(failure, tries));
    }

    this.#tell({ cause: 'it was too slow' });
    return false;
  }

  #send(batch: string[]): Promise<Failure | undefined> {
    const request = new AbortController();
    const closed = this.#closed.signal;
    const { signal } = request;

    Promise.all([
      sleep(PATIENCE_MS, undefined, { signal }),
      closed.aborted || once(closed, 'abort', { signal }),
    ]).then(
      () => request.abort(),
      () => {},
    );
    return sendBatch(batch, this.#settings, request).finally(() => request.abort());
  }

  /** The end of the run cuts it short. */
  #wait(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#closed.signal, ref: false }).catch(() => {});
  }

  #tell(failure: Failure): void {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    this.#warn(`${whyNotSent(failure)} \`partitur trace ${this.#run.id}\` sends it again.`);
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
    tracer.follow().catch(report);
    return tracer;
  } catch (error) {
    report(error);
    return undefined;
  }
}
