import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ActivityExecutionAlreadyStartedError,
  ActivityExecutionFailedError,
  type ActivityOptions,
  ApplicationFailure,
  Client,
  Connection,
  type ConnectionOptions,
  isRetryableError,
  makeGrpcRetryInterceptor,
  TimeoutFailure,
} from '@temporalio/client';
import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import { HostsRefusedError } from '../../workspace/workspace.ts';
import { type ConnectPool, WorkerLostError } from '../pool/pool.ts';
import {
  ASSIGN,
  HOSTS_REFUSED,
  LEAVING,
  PERFORM,
  queueOf,
  temporalFault,
  temporalSettings,
} from './temporal.ts';

/** A worker that takes no job, or sends no heartbeat, for this long is lost. */
const SILENCE = '10s';
/** How long a pool may be empty before the run pauses. */
const EMPTY_POOL = '30s';
/** Together, how long the server may be away before the run pauses. */
const RETRY_MS = 1_000;
const RETRIES = 20;

export const connectPool: ConnectPool = async ({ pool, env }) => {
  const { connection: options, namespace } = temporalSettings(env);
  const { connection, disconnect } = await connect(options).catch((error) => {
    throw temporalFault(options.address, error);
  });
  const client = new Client({ connection, namespace });
  // One for each wait, because the client never removes its listener from a signal.
  const waits = new Set<AbortController>();

  /** Rejects with the activity's own failure, or else with a `BlockedError`. */
  async function execute<Result>(type: string, activity: ActivityOptions, signal: AbortSignal) {
    signal.throwIfAborted();
    const wait = new AbortController();
    waits.add(wait);

    try {
      return await connection.withAbortSignal(wait.signal, () =>
        resultOf<Result>(client, type, activity, signal),
      );
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof ActivityExecutionFailedError
        ? error.cause
        : temporalFault(options.address, error);
    } finally {
      waits.delete(wait);
    }
  }

  return {
    assign(signal) {
      const timeouts = {
        startToCloseTimeout: SILENCE,
        scheduleToCloseTimeout: EMPTY_POOL,
      } as const;
      const activity = { id: randomUUID(), taskQueue: pool, ...timeouts };

      return execute<string>(ASSIGN, activity, signal).catch((error) => {
        if (!(error instanceof TimeoutFailure)) throw error;

        throw new BlockedError(
          `No worker has joined the pool ${pool}. Start one with \`partitur worker\`, then resume.`,
          { code: 'CLUSTER' },
        );
      });
    },

    async run(worker, id, job, signal) {
      const activity: ActivityOptions = {
        id,
        taskQueue: queueOf(pool, worker),
        args: [job],
        summary: job.operation.kind,
        idReusePolicy: 'REJECT_DUPLICATE',
        retry: { maximumAttempts: 1 },
        scheduleToStartTimeout: SILENCE,
        heartbeatTimeout: SILENCE,
        // Commands and checks have their own limits, which the workspace enforces.
        startToCloseTimeout: '30 days',
      };

      try {
        return await execute(PERFORM, activity, signal);
      } catch (error) {
        throw signal.aborted ? error : explain(worker, error);
      }
    },

    async close() {
      for (const wait of waits) wait.abort();
      await disconnect();
    },
  };
};

/** The client's own retries outlive a connection, and then throw where nothing can catch it. */
async function connect(options: ConnectionOptions) {
  let hasRetried = false;
  let isClosing = false;

  const retries = makeGrpcRetryInterceptor({
    retryableDecider: (attempt, status) =>
      !isClosing && attempt <= RETRIES && isRetryableError(status),
    delayFunction() {
      hasRetried = true;
      return RETRY_MS;
    },
  });
  const connection = await Connection.connect({ ...options, interceptors: [retries] });

  async function disconnect(): Promise<void> {
    isClosing = true;
    if (hasRetried) await sleep(RETRY_MS);
    await connection.close();
  }

  return { connection, disconnect };
}

/** Starts an activity, or reattaches to the one with its id, and cancels it when `signal` aborts. */
async function resultOf<Result>(
  { activity }: Client,
  type: string,
  options: ActivityOptions,
  signal: AbortSignal,
): Promise<Result> {
  const handle = await activity.start<Result>(type, options).catch((error) => {
    if (!(error instanceof ActivityExecutionAlreadyStartedError)) throw error;
    return activity.getHandle<Result>(options.id);
  });

  // It may have ended meanwhile. Either way, the result says how.
  const cancel = () => void handle.cancel('Interrupted').catch(() => {});
  if (signal.aborted) cancel();
  signal.addEventListener('abort', cancel);

  return handle.result().finally(() => signal.removeEventListener('abort', cancel));
}

function explain(worker: string, failure: unknown): Error {
  if (failure instanceof TimeoutFailure) {
    return new WorkerLostError(worker, failure.timeoutType !== 'SCHEDULE_TO_START');
  }
  if (failure instanceof ApplicationFailure && failure.type === LEAVING) {
    return new WorkerLostError(worker, true);
  }
  if (failure instanceof ApplicationFailure && failure.type === HOSTS_REFUSED) {
    return new HostsRefusedError(failure.message, (failure.details ?? []).map(String));
  }
  return new BlockedError(messageOf(failure), { code: 'CLUSTER' });
}
