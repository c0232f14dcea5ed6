import type { Kind, Operation, Results, WorkRequest } from './work-requests.ts';

/** The worker never took the job, or was not heard from again after it had. */
export class WorkerLostError extends Error {
  override name = 'WorkerLostError';
  readonly mayHaveStarted: boolean;

  constructor(worker: string, mayHaveStarted: boolean) {
    super(`The worker ${worker} stopped answering.`);
    this.mayHaveStarted = mayHaveStarted;
  }
}

/** The workers, as a coordinator reaches them. A fault that needs a person is a `BlockedError`. */
export interface Pool {
  /** Names a worker that is ready for a slot. */
  assign(signal: AbortSignal): Promise<string>;

  /** Has one worker do a job. Of jobs with the same `id` only the first runs, and at most once. */
  run<K extends Kind>(
    worker: string,
    id: string,
    job: WorkRequest & { operation: Operation<K> },
    signal: AbortSignal,
  ): Promise<Results[K]>;

  close(): Promise<void>;
}

/** What a worker offers to its pool. */
export interface Member {
  name: string;
  perform(job: unknown, signal: AbortSignal): Promise<unknown>;
}

export interface PoolAddress {
  pool: string;
  env: NodeJS.ProcessEnv;
}

export type ConnectPool = (address: PoolAddress) => Promise<Pool>;

/** Resolves once connected. `ended` settles after `stop` aborts and the last job has ended. */
export type JoinPool = (
  address: PoolAddress,
  member: Member,
  stop: AbortSignal,
) => Promise<{ ended: Promise<void> }>;
