/** A journal stores any JSON record that is numbered from 1 without gaps. */
export interface Numbered {
  seq: number;
}

/** Reads a run's records. It takes no lock, so it works on a live run and on a dead one. */
export interface JournalReader<R extends Numbered> {
  /** Yields the records stored so far, in order and in batches. */
  read(): AsyncIterable<R[]>;
  /** Yields the stored records, then new ones as they are written, until `signal` aborts. */
  follow(signal: AbortSignal): AsyncIterable<R[]>;
  /** Describes the process that owns the run now, if one does. */
  owner(): Promise<string | undefined>;
}

/** The owner's hold on a run. Read it to the end before the first append. */
export interface Journal<R extends Numbered> {
  /** In a journal that hosts share, it grows with each new owner. */
  readonly epoch?: number;
  read(): AsyncIterable<R[]>;
  /**
   * Resolves once the record is synced; appends resolve in the order made, and those that wait
   * share one sync. After one failure, such as a full disk or a deposed owner, all later ones fail.
   */
  append(record: R): Promise<void>;
  /** Waits for pending appends, then gives up ownership. */
  close(): Promise<void>;
}

/** Where one run's journal lives. */
export interface JournalStore<R extends Numbered> extends JournalReader<R> {
  /** Takes ownership, creating the journal if need be. Throws a `UsageError` that names a live owner. */
  acquire(): Promise<Journal<R>>;
}
