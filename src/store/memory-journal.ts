import { EventEmitter, once } from 'node:events';
import { AppendQueue } from './append-queue.ts';
import type { Journal, JournalStore, Numbered } from './journal.ts';
import { ownedBy } from './lock.ts';

export interface MemoryJournal<R extends Numbered> extends JournalStore<R> {
  /** The records stored so far. A new journal made from a prefix of them is this one after a crash. */
  readonly records: readonly R[];
}

const OWNER = 'this process';

/** A journal for tests and simulation. Records pass through JSON, as they do in a real one. */
export function memoryJournal<R extends Numbered>(initial: readonly R[] = []): MemoryJournal<R> {
  const records = [...initial];
  const changes = new EventEmitter().setMaxListeners(0);
  let holder: Journal<R> | undefined;

  async function store(batch: R[]): Promise<void> {
    const copies: R[] = JSON.parse(JSON.stringify(batch));
    for (const copy of copies) records.push(copy);
    changes.emit('stored');
  }

  async function* read(): AsyncGenerator<R[]> {
    if (records.length > 0) yield [...records];
  }

  async function* follow(signal: AbortSignal): AsyncGenerator<R[]> {
    let seen = 0;
    while (seen < records.length || !signal.aborted) {
      const fresh = records.slice(seen);
      seen = records.length;

      if (fresh.length > 0) yield fresh;
      else await once(changes, 'stored', { signal }).catch(() => {});
    }
  }

  async function acquire(): Promise<Journal<R>> {
    if (holder) throw ownedBy(OWNER);

    const queue = new AppendQueue<R>();
    const journal: Journal<R> = {
      async *read() {
        yield* read();
        queue.open(records.length, store);
      },
      append: (record) => queue.append(record),
      async close() {
        await queue.close();
        if (holder === journal) holder = undefined;
      },
    };

    holder = journal;
    return journal;
  }

  return { records, read, follow, acquire, owner: async () => (holder ? OWNER : undefined) };
}
