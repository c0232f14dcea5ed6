import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../../machines/shared/errors.ts';
import { AppendQueue } from '../../store/append-queue.ts';
import type { Journal, JournalStore, Numbered } from '../../store/journal.ts';
import { parseRecord } from '../../store/journal-format.ts';
import type { Database } from './database.ts';
import { Ownership, type Timeouts, throughOutage } from './ownership.ts';
import { Tables } from './tables.ts';

const POLL_MS = 100;
const TIMEOUTS: Timeouts = { silenceMs: 10_000, outageMs: 60_000 };

/**
 * A row holds `{record}`. Version 1 stored the record bare and looked at no version, so this is
 * what keeps that release from misreading newer ones.
 */
function unwrapped(row: unknown): unknown {
  return row instanceof Object && 'record' in row ? row.record : row;
}

/** The journal of one run in PostgreSQL. `parse` checks each record that is read. */
export function postgresJournal<R extends Numbered>(
  database: Database,
  run: string,
  parse: (value: unknown) => R,
  timeouts = TIMEOUTS,
): JournalStore<R> {
  const tables = new Tables(database);
  let hasTables = false;

  /** Readers create nothing, so they need no right to. */
  async function isReadable(): Promise<boolean> {
    hasTables ||= await tables.exist();
    return hasTables;
  }

  async function pageAfter(seq: number): Promise<R[]> {
    const rows = (await isReadable()) ? await tables.page(run, seq) : [];

    return rows.map((text, index) => {
      const place = `Run ${run}, record ${seq + index + 1}`;
      if (text !== null) return parseRecord(place, text, (row) => parse(unwrapped(row)));

      throw new UsageError(
        `${place} is missing from PostgreSQL. Restore the database from a backup, or start a new run; merged work is still on this run's branch.`,
        { code: 'DAMAGED' },
      );
    });
  }

  /** Yields the records after `cursor.seq`, and moves the cursor past them. */
  async function* advance(cursor: Numbered, outageMs: number): AsyncGenerator<R[]> {
    for (;;) {
      const records = await throughOutage(outageMs, () => pageAfter(cursor.seq));
      if (records.length === 0) return;

      cursor.seq += records.length;
      yield records;
    }
  }

  return {
    read: () => advance({ seq: 0 }, 0),

    async *follow(signal) {
      const cursor = { seq: 0 };
      while (!signal.aborted) {
        yield* advance(cursor, timeouts.outageMs);
        await sleep(POLL_MS, undefined, { signal }).catch(() => {});
      }

      // A follower that stops because the owner has gone still gets the owner's last records.
      yield* advance(cursor, 0);
    },

    owner: async () => ((await isReadable()) ? tables.owner(run) : undefined),

    async acquire() {
      const ownership = new Ownership(database, run, timeouts);
      await ownership.take();
      return ownedJournal(ownership, (cursor) => advance(cursor, timeouts.outageMs));
    },
  };
}

function ownedJournal<R extends Numbered>(
  ownership: Ownership,
  advance: (cursor: Numbered) => AsyncIterable<R[]>,
): Journal<R> {
  const queue = new AppendQueue<R>();

  return {
    epoch: ownership.epoch,

    async *read() {
      const stored = { seq: 0 };
      yield* advance(stored);

      queue.open(stored.seq, async (records) => {
        const texts = records.map((record) => JSON.stringify({ record }));
        await ownership.append(stored.seq, texts);
        stored.seq += records.length;
      });
    },

    append: (record) => queue.append(record),
    close: () => queue.close().then(() => ownership.release()),
  };
}
