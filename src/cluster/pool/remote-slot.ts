import { randomUUID } from 'node:crypto';
import { Mutex } from 'async-mutex';
import { BlockedError } from '../../../machines/shared/errors.ts';
import { unlessAborted } from '../../model/unless-aborted.ts';
import type { Lease, Setup } from '../../workspace/workspace.ts';
import type { Fence, Term } from '../git/fence.ts';
import { type Pool, WorkerLostError } from './pool.ts';
import {
  JOB_FORMAT,
  type Kind,
  type Operation,
  type Results,
  type RunSpec,
} from './work-requests.ts';
import type { WorkerReport } from './worker-report.ts';

/** A job that outlives this many workers is probably what kills them. */
const MAX_LOSSES = 3;

export interface RemoteSlotOptions {
  pool: Pool;
  run: RunSpec;
  nextTerm(): Term;
  /** Every worker that has had a job, and so may have processes to end. */
  workers: Set<string>;
  report: WorkerReport;
}

interface Placement {
  worker: string;
  term: Term;
}

/** What it takes to build an open lease again. */
interface HeldLease {
  lease: Lease;
  tip: string;
  setup: Setup | null;
}

/** One slot, as the coordinator sees it: which worker has it, and what to rebuild if that is lost. */
export class RemoteSlot {
  held: HeldLease | undefined;
  /** The lease's worktree was rebuilt, and its agent has not heard yet. */
  isRebuilt = false;
  /** The lease's agent has made changes that only its worker has. */
  hasUnsavedWork = false;

  readonly #slotOptions: RemoteSlotOptions;
  readonly #slot: number;
  readonly #fence: Fence;
  readonly #placing = new Mutex();
  #placement: Placement | undefined;
  #lost: string | undefined;

  constructor(slotOptions: RemoteSlotOptions, slot: number, fence: Fence) {
    this.#slotOptions = slotOptions;
    this.#slot = slot;
    this.#fence = fence;
  }

  isHeldBy({ task, attempt }: Lease): boolean {
    return this.held?.lease.task === task && this.held.lease.attempt === attempt;
  }

  hold(held: HeldLease | undefined): void {
    this.held = held;
    this.isRebuilt = false;
    this.hasUnsavedWork = false;
  }

  /** Runs a job on the slot's worker, at most once. */
  async once<K extends Kind>(
    operation: Operation<K>,
    signal: AbortSignal,
    id: string = randomUUID(),
  ) {
    return this.#send<K>(await this.ensureWorker(signal), operation, signal, id);
  }

  /** Runs a job that is safe to repeat, on another worker if the slot's own is lost. */
  async retried<K extends Kind>(operation: Operation<K>, signal: AbortSignal): Promise<Results[K]> {
    return this.despiteLosses(() => this.once<K>(operation, signal));
  }

  async despiteLosses<Result>(attempt: (losses: number) => Promise<Result>): Promise<Result> {
    for (let losses = 0; losses < MAX_LOSSES; losses++) {
      try {
        return await attempt(losses);
      } catch (error) {
        if (!(error instanceof WorkerLostError)) throw error;
      }
    }

    throw new BlockedError(
      `${MAX_LOSSES} workers in a row stopped answering. See that they have enough memory and a connection, then resume.`,
      { code: 'CLUSTER' },
    );
  }

  /** Makes sure that the slot has a worker, and its lease a worktree there. */
  async ensureWorker(signal: AbortSignal): Promise<Placement> {
    // The turn may be long in coming, behind a job that waits for an empty pool.
    const place = () => this.#placing.runExclusive(() => this.#place(signal));
    return this.#placement ?? unlessAborted(this.despiteLosses(place), AbortSignal.any([signal]));
  }

  /** Closes a lease. It needs no living worker: a lost one is shut out, and its last save stands. */
  async close(lease: Lease, signal: AbortSignal): Promise<void> {
    if (this.isHeldBy(lease)) this.hold(undefined);

    await this.#placing.runExclusive(async () => {
      const placement = this.#placement ?? (await this.#recall());
      try {
        if (placement) return await this.#send(placement, { kind: 'close', lease }, signal);
      } catch (error) {
        if (!(error instanceof WorkerLostError)) throw error;
      }
      return this.#fence.push({ term: this.#slotOptions.nextTerm(), holder: null });
    });
  }

  async #place(signal: AbortSignal): Promise<Placement> {
    signal.throwIfAborted();
    if (this.#placement) return this.#placement;

    const placement = (await this.#recall()) ?? (await this.#assign(signal));

    if (this.held) {
      const { rebuilt } = await this.#send(placement, { kind: 'restore', ...this.held }, signal);
      this.isRebuilt ||= rebuilt;
    }

    this.#placement = placement;
    this.#lost = undefined;
    return placement;
  }

  async #assign(signal: AbortSignal): Promise<Placement> {
    const { pool, run, nextTerm, report } = this.#slotOptions;
    const worker = await pool.assign(run, signal);

    report.answered(worker);
    return { worker, term: nextTerm() };
  }

  /** The worker that last had the slot, under this owner or an earlier one, has its files. */
  async #recall(): Promise<Placement | undefined> {
    const worker = (await this.#fence.read())?.holder;
    if (!worker || worker === this.#lost) return undefined;

    return { worker, term: this.#slotOptions.nextTerm() };
  }

  async #send<K extends Kind>(
    placement: Placement,
    operation: Operation<K>,
    signal: AbortSignal,
    id: string = randomUUID(),
  ): Promise<Results[K]> {
    const { pool, run, workers, report } = this.#slotOptions;
    const { worker, term } = placement;
    const job = { format: JOB_FORMAT, run, slot: this.#slot, term, operation } as const;

    workers.add(worker);
    report.sent(worker, this.#slot, operation);
    try {
      const result = await pool.run<K>(worker, `${run.id}/${id}`, job, signal);
      report.answered(worker);
      return result;
    } catch (error) {
      // Nobody knows what still runs there. The next job starts a new term, which ends it.
      if (this.#placement === placement) this.#placement = undefined;
      if (error instanceof WorkerLostError && error.kind !== 'forgotten') {
        this.#lost = worker;
        report.lost(worker, error.reason);
      }
      throw error;
    }
  }
}
