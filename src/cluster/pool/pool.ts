import type { Upkeep, UpkeepResults } from './upkeep.ts';
import type { Kind, Operation, Results, RunSpec, WorkRequest } from './work-requests.ts';

const LOSSES = {
  absent: { mayHaveStarted: false, reason: 'it took no job' },
  refused: { mayHaveStarted: false, reason: 'it refuses the run' },
  silent: { mayHaveStarted: true, reason: 'it stopped answering' },
  left: { mayHaveStarted: true, reason: 'it was stopped' },
  /** The worker may be well, and keeps its slot. */
  forgotten: { mayHaveStarted: true, reason: 'Temporal lost its job' },
};

/** The worker never took the job, or was not heard from again after it had. */
export class WorkerLostError extends Error {
  override name = 'WorkerLostError';
  readonly kind: keyof typeof LOSSES;
  readonly mayHaveStarted: boolean;
  readonly reason: string;

  constructor(worker: string, kind: keyof typeof LOSSES) {
    const { mayHaveStarted, reason } = LOSSES[kind];

    super(`The worker ${worker} is lost: ${reason}.`);
    this.kind = kind;
    this.mayHaveStarted = mayHaveStarted;
    this.reason = reason;
  }
}

/** The workers, as a coordinator reaches them. A fault that needs a person is a `BlockedError`. */
export interface Pool {
  /** Names a worker that is ready for a slot of this run. */
  assign(run: RunSpec, signal: AbortSignal): Promise<string>;

  /** Has one worker do a job. Of jobs with the same `id` only the first runs, and at most once. */
  run<K extends Kind>(
    worker: string,
    id: string,
    job: WorkRequest & { operation: Operation<K> },
    signal: AbortSignal,
  ): Promise<Results[K]>;

  close(): Promise<void>;
}

/** A pool on a server, which an operator can look into. */
export interface SharedPool extends Pool {
  /** Describes the server. */
  server: string;

  /** The workers that the server has seen of late. Some may have gone. */
  workers(): Promise<{ name: string; lastSeen: number }[]>;

  /** Undefined if the worker does not answer. */
  ask<K extends keyof UpkeepResults>(
    worker: string,
    request: Upkeep & { kind: K },
  ): Promise<UpkeepResults[K] | undefined>;
}

/** What a worker offers to its pool. */
export interface Member {
  name: string;
  /** Rejects if it would do no job of this run. */
  accept(run: unknown): Promise<void>;
  perform(job: unknown, signal: AbortSignal): Promise<unknown>;
  answer(upkeep: unknown): Promise<unknown>;
}

export interface PoolAddress {
  pool: string;
  env: NodeJS.ProcessEnv;
}

export type ConnectPool = (address: PoolAddress, limits?: { tries: number }) => Promise<SharedPool>;

/** Resolves once connected. `ended` settles after `stop` aborts and the last job has ended. */
export type JoinPool = (
  address: PoolAddress,
  member: Member,
  stop: AbortSignal,
) => Promise<{ ended: Promise<void> }>;
