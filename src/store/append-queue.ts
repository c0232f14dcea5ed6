import { setImmediate } from 'node:timers/promises';
import type { Numbered } from './journal.ts';

type Store<R> = (records: R[]) => Promise<void>;

/**
 * The owner's side of the `Journal` contract, whatever the medium: records go in without gaps,
 * those that wait are stored together, and nothing is stored after a failure.
 */
export class AppendQueue<R extends Numbered> {
  #store: Store<R> | undefined;
  #lastSeq = 0;
  #waiting: R[] | undefined;
  /** Settles with the newest batch. Each batch chains on the one before, so a failure is final. */
  #tail: Promise<void> = Promise.resolve();

  /** Lets appends in, once the stored records are known to end at `lastSeq`. */
  open(lastSeq: number, store: Store<R>): void {
    if (this.#store) return;

    this.#lastSeq = lastSeq;
    this.#store = store;
  }

  append(record: R): Promise<void> {
    if (!this.#store) {
      return this.#fail('A journal must be read to its end before the first append.');
    }
    if (record.seq !== this.#lastSeq + 1) {
      return this.#fail(`Record ${record.seq} cannot follow record ${this.#lastSeq}.`);
    }

    this.#lastSeq = record.seq;
    if (this.#waiting) this.#waiting.push(record);
    else this.#startBatch([record], this.#store);
    return this.#tail;
  }

  /** Waits for the pending appends, whose callers hear of any failure, and refuses later ones. */
  async close(): Promise<void> {
    await this.#fail('The journal is closed.').catch(() => {});
  }

  #startBatch(records: R[], store: Store<R>): void {
    this.#waiting = records;
    this.#tail = this.#tail
      // Whatever else this turn of the event loop records joins the batch.
      .then(() => setImmediate())
      .finally(() => {
        if (this.#waiting === records) this.#waiting = undefined;
      })
      .then(() => store(records));
  }

  #fail(reason: string): Promise<void> {
    this.#waiting = undefined;
    this.#tail = this.#tail.then(() => Promise.reject(new Error(reason)));
    return this.#tail;
  }
}
