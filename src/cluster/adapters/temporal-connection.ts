import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ActivityExecutionAlreadyStartedError,
  ActivityExecutionFailedError,
  ActivityNotFoundError,
  type ActivityOptions,
  Client,
  Connection,
} from '@temporalio/client';
import { temporalFault, temporalSettings } from './temporal.ts';

/** Together, how long the server may be away: at the start, and once the run is under way. */
const RETRY_MS = 1_000;
const FIRST_TRIES = 10;
const TRIES = 20;

/** A try that lasted this long had reached the server, so its failure begins a new outage. */
const STEADY_MS = 15_000;
const QUERY_TIMEOUT_MS = 5_000;
const ACTIVITY_QUEUE = 2;

/**
 * Repeats a call while the server is away. One that is starting or stopping gives errors of many
 * kinds, so only word of the activity itself ends the tries.
 */
async function throughOutage<Result>(
  tries: number,
  signal: AbortSignal,
  call: () => Promise<Result>,
): Promise<Result> {
  for (let failures = 1; ; failures++) {
    const began = performance.now();
    try {
      return await call();
    } catch (error) {
      if (performance.now() - began > STEADY_MS) failures = 1;
      if (isOfTheActivity(error) || failures >= tries) throw error;
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}

function isOfTheActivity(error: unknown): boolean {
  return error instanceof ActivityExecutionFailedError || error instanceof ActivityNotFoundError;
}

/** A connection to a server that has what a pool needs. */
export async function connect(env: NodeJS.ProcessEnv, firstTries = FIRST_TRIES) {
  const { connection: options, namespace } = temporalSettings(env);
  const connection = Connection.lazy({
    ...options,
    // The client's own retries outlive a connection, and then throw where nothing can catch it.
    interceptors: [],
    channelArgs: { 'grpc.max_reconnect_backoff_ms': RETRY_MS },
  });
  const service = connection.workflowService;
  const client = new Client({ connection, namespace });

  const closing = new AbortController();
  // One for each wait, because the client never removes its listener from a signal.
  const waits = new Set<AbortController>();

  function query<Result>(call: () => Promise<Result>): Promise<Result> {
    const inTime = () => connection.withDeadline(Date.now() + QUERY_TIMEOUT_MS, call);

    return throughOutage(firstTries, closing.signal, inTime).catch((error) => {
      throw temporalFault(options.address, error);
    });
  }

  async function describe(): Promise<string> {
    const [{ serverVersion }, { namespaceInfo }] = await query(() =>
      Promise.all([service.getSystemInfo({}), service.describeNamespace({ namespace })]),
    );
    if (namespaceInfo?.capabilities?.standaloneActivities) {
      return `Temporal Server ${serverVersion} at ${options.address}, with standalone activities`;
    }
    throw temporalFault(options.address, `server ${serverVersion} has no standalone activities`);
  }

  const description = await describe().catch(async (error) => {
    await connection.close();
    throw error;
  });

  return {
    description,

    /** Rejects with what Temporal says of the activity, or else with a `BlockedError`. */
    async execute<Result>(type: string, activity: ActivityOptions, signal: AbortSignal) {
      signal.throwIfAborted();
      const wait = new AbortController();
      // Each try and each long poll adds one.
      setMaxListeners(0, wait.signal);
      waits.add(wait);

      try {
        return await connection.withAbortSignal(wait.signal, () =>
          resultOf<Result>(client, type, activity, signal, wait.signal),
        );
      } catch (error) {
        signal.throwIfAborted();
        throw isOfTheActivity(error) ? error : temporalFault(options.address, error);
      } finally {
        waits.delete(wait);
      }
    },

    async pollersOf(name: string) {
      const request = { namespace, taskQueue: { name }, taskQueueType: ACTIVITY_QUEUE };
      const { pollers } = await query(() => service.describeTaskQueue(request));

      return pollers
        .map(({ identity, lastAccessTime }) => ({
          name: identity ?? '',
          lastSeen: Number(lastAccessTime?.seconds ?? 0) * 1_000,
        }))
        .sort((a, b) => a.name.localeCompare(b.name));
    },

    async close() {
      for (const wait of [closing, ...waits]) wait.abort();
      await connection.close();
    },
  };
}

/** Starts an activity, or reattaches to the one with its id, and cancels it when `signal` aborts. */
async function resultOf<Result>(
  { activity }: Client,
  type: string,
  options: ActivityOptions,
  signal: AbortSignal,
  closing: AbortSignal,
): Promise<Result> {
  const stop = AbortSignal.any([signal, closing]);
  const handle = await throughOutage(TRIES, stop, () =>
    activity.start<Result>(type, options).catch((error) => {
      if (!(error instanceof ActivityExecutionAlreadyStartedError)) throw error;
      return activity.getHandle<Result>(options.id);
    }),
  );

  // It may have ended meanwhile. Either way, the result says how.
  const cancel = () => void handle.cancel('Interrupted').catch(() => {});
  if (signal.aborted) cancel();
  signal.addEventListener('abort', cancel);

  return throughOutage(TRIES, stop, () => handle.result()).finally(() =>
    signal.removeEventListener('abort', cancel),
  );
}
