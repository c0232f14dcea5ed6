import { setTimeout } from 'node:timers/promises';
import { AppendQueue } from './append-queue.ts';
import { makePrivateDirectory } from './disk.ts';
import type { Journal, JournalStore, Numbered } from './journal.ts';
import { JournalCursor } from './journal-cursor.ts';
import { journalPath } from './journal-format.ts';
import { JournalWriter } from './journal-writer.ts';
import { acquireLock, lockHolder } from './lock.ts';

/** Polling works on every file system, and before the file exists. */
const POLL_MS = 25;

/** The journal in `directory/journal.jsonl`. `parse` checks each record that is read. */
export function fileJournal<R extends Numbered>(
  directory: string,
  parse: (value: unknown) => R,
): JournalStore<R> {
  const path = journalPath(directory);

  return {
    read: () => new JournalCursor(path, parse).advance(),

    async *follow(signal) {
      const cursor = new JournalCursor(path, parse);
      while (!signal.aborted) {
        yield* cursor.advance();
        await setTimeout(POLL_MS, undefined, { signal }).catch(() => {});
      }

      // A follower that stops because the owner has gone still gets the owner's last records.
      yield* cursor.advance();
    },

    owner: () => lockHolder(directory),

    async acquire() {
      makePrivateDirectory(directory);
      return ownedJournal(path, parse, await acquireLock(directory));
    },
  };
}

function ownedJournal<R extends Numbered>(
  path: string,
  parse: (value: unknown) => R,
  releaseLock: () => void,
): Journal<R> {
  const queue = new AppendQueue<R>();
  let writer: JournalWriter | undefined;
  let closing: Promise<void> | undefined;

  return {
    async *read() {
      const cursor = new JournalCursor(path, parse);
      yield* cursor.advance();
      if (writer || closing) return;

      // Only a file that proved sound up to its last newline is ever changed.
      const opened = new JournalWriter(path, cursor.offset);
      writer = opened;
      opened.recover();
      queue.open(cursor.seq, (records) => opened.write(records));
    },

    append: (record) => queue.append(record),

    close() {
      closing ??= queue
        .close()
        .then(() => writer?.close())
        .finally(releaseLock);
      return closing;
    },
  };
}
