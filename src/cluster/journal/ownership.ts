import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { ownedBy, thisProcess } from '../../store/lock.ts';
import { ReplacedError } from '../replaced.ts';
import { type Database, DatabaseAwayError, type Session } from './database.ts';
import { Tables } from './tables.ts';

export interface Timeouts {
  /** How long the server keeps the lock of an owner that says nothing. */
  silenceMs: number;
  /** How long an owner or a follower waits for a server that is away. */
  outageMs: number;
}

const RETRY_MS = 200;
const PINGS_PER_SILENCE = 10;

/** Repeats `action` for as long as the server is away, up to `outageMs`. */
export async function throughOutage<Result>(outageMs: number, action: () => Promise<Result>) {
  // Counted from the first failure, which may come long after the start if the process was frozen.
  let deadline: number | undefined;

  for (;;) {
    try {
      return await action();
    } catch (error) {
      deadline ??= performance.now() + outageMs;
      if (!(error instanceof DatabaseAwayError) || performance.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/**
 * One process's hold on a run. The lock, which the server frees when its session dies or falls
 * silent, tells others when to take over. Only the epoch decides who may write.
 */
export class Ownership {
  readonly #database: Database;
  readonly #run: string;
  readonly #timeouts: Timeouts;
  readonly #turn = new Mutex();
  #session: Session | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #epoch = 0;

  constructor(database: Database, run: string, timeouts: Timeouts) {
    this.#database = database;
    this.#run = run;
    this.#timeouts = timeouts;
  }

  get epoch(): number {
    return this.#epoch;
  }

  /** Throws a `UsageError` that names a live owner. */
  async take(): Promise<void> {
    try {
      const tables = await this.#connect();
      await tables.register(this.#run);

      while (!(await tables.tryLock(this.#run))) {
        const owner = await tables.owner(this.#run);
        if (owner !== undefined) throw ownedBy(owner);
      }
      this.#epoch = await tables.raiseEpoch(this.#run);
    } catch (error) {
      await this.#disconnect();
      throw error;
    }

    this.#heartbeat = setInterval(() => this.#ping(), this.#pingMs).unref();
  }

  /** Stores records that follow `lastSeq`, once, however often the connection breaks. */
  append(lastSeq: number, records: string[]): Promise<void> {
    return this.#asOwner(this.#timeouts.outageMs, async (tables) => {
      if (await tables.append(this.#run, { epoch: this.#epoch, last_seq: lastSeq }, records)) {
        return;
      }

      // An earlier try may have been stored, and only its answer lost.
      const head = await tables.head(this.#run);
      const isStored = head?.epoch === this.#epoch && head.last_seq === lastSeq + records.length;
      if (!isStored) throw new ReplacedError();
    });
  }

  release(): Promise<void> {
    clearInterval(this.#heartbeat);
    return this.#turn.runExclusive(() => this.#disconnect());
  }

  get #pingMs(): number {
    return this.#timeouts.silenceMs / PINGS_PER_SILENCE;
  }

  /** Keeps the session alive, or gets it back. What goes wrong here, the next append reports. */
  #ping(): void {
    if (this.#turn.isLocked()) return;

    this.#asOwner(this.#pingMs, (tables) => tables.head(this.#run)).catch((error) => {
      if (error instanceof ReplacedError) clearInterval(this.#heartbeat);
    });
  }

  #asOwner<Result>(outageMs: number, action: (tables: Tables) => Promise<Result>): Promise<Result> {
    const attempt = async () => {
      try {
        return await action(this.#session ? new Tables(this.#session) : await this.#regain());
      } catch (error) {
        await this.#disconnect();
        throw error;
      }
    };
    return this.#turn.runExclusive(() => throughOutage(outageMs, attempt));
  }

  /** After a restart of the server, the run is still this process's unless another has taken it. */
  async #regain(): Promise<Tables> {
    const tables = await this.#connect();
    if ((await tables.head(this.#run))?.epoch !== this.#epoch) throw new ReplacedError();
    if (await tables.tryLock(this.#run)) return tables;

    throw new DatabaseAwayError('PostgreSQL still holds the lock for a connection that broke.');
  }

  async #connect(): Promise<Tables> {
    this.#session = await this.#database.session();

    const tables = new Tables(this.#session);
    await tables.configure(thisProcess(), this.#timeouts.silenceMs);
    return tables;
  }

  async #disconnect(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.close();
  }
}
