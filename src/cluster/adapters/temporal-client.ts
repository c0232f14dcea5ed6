import { randomUUID } from 'node:crypto';
import {
  ActivityExecutionFailedError,
  ActivityNotFoundError,
  type ActivityOptions,
  ApplicationFailure,
  TimeoutFailure,
} from '@temporalio/client';
import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import { HostsRefusedError } from '../../workspace/workspace.ts';
import { type ConnectPool, WorkerLostError } from '../pool/pool.ts';
import { ASSIGN, HOSTS_REFUSED, LEAVING, PERFORM, queueOf, REFUSED, UPKEEP } from './temporal.ts';
import { connect } from './temporal-connection.ts';

/** A worker that takes no job for this long is lost. */
const SILENCE = '10s';
/** So is one with no heartbeat. After a short outage, its client backs off for about as long again. */
const NO_HEARTBEAT = '15s';
/** How long a pool may be empty before the run pauses. */
const EMPTY_POOL = '30s';
/** The workers take turns, and this many may refuse a run before it pauses. */
const MAX_REFUSALS = 8;
/** A person waits for this. */
const UPKEEP_SILENCE = '3s';

export const connectPool: ConnectPool = async ({ pool, env }, limits) => {
  const temporal = await connect(env, limits?.tries);

  async function assign(run: unknown, signal: AbortSignal, refusals = 1): Promise<string> {
    const activity: ActivityOptions = {
      id: randomUUID(),
      taskQueue: pool,
      args: [run],
      startToCloseTimeout: SILENCE,
      scheduleToCloseTimeout: EMPTY_POOL,
    };

    try {
      return await temporal.execute<string>(ASSIGN, activity, signal);
    } catch (error) {
      if (error instanceof ActivityNotFoundError) return assign(run, signal, refusals);
      if (!(error instanceof ActivityExecutionFailedError)) throw error;

      const isRefused = !(error.cause instanceof TimeoutFailure);
      if (isRefused && refusals < MAX_REFUSALS) return assign(run, signal, refusals + 1);

      const empty = `No worker has joined the pool ${pool}. Start one with \`partitur worker\`, then resume.`;
      throw new BlockedError(isRefused ? messageOf(error.cause) : empty, { code: 'CLUSTER' });
    }
  }

  return {
    server: temporal.description,
    assign: (run, signal) => assign(run, signal),

    async run(worker, id, job, signal) {
      const activity: ActivityOptions = {
        id,
        taskQueue: queueOf(pool, worker),
        args: [job],
        summary: job.operation.kind,
        idReusePolicy: 'REJECT_DUPLICATE',
        retry: { maximumAttempts: 1 },
        scheduleToStartTimeout: SILENCE,
        heartbeatTimeout: NO_HEARTBEAT,
        // Commands and checks have their own limits, which the workspace enforces.
        startToCloseTimeout: '30 days',
      };

      try {
        return await temporal.execute(PERFORM, activity, signal);
      } catch (error) {
        throw signal.aborted ? error : explain(worker, error);
      }
    },

    workers: () => temporal.pollersOf(pool),

    async ask(worker, request) {
      const activity: ActivityOptions = {
        id: randomUUID(),
        taskQueue: queueOf(pool, worker),
        args: [request],
        summary: request.kind,
        retry: { maximumAttempts: 1 },
        scheduleToStartTimeout: UPKEEP_SILENCE,
        heartbeatTimeout: NO_HEARTBEAT,
        startToCloseTimeout: '1 hour',
      };

      try {
        return await temporal.execute(UPKEEP, activity, new AbortController().signal);
      } catch (error) {
        const fault = explain(worker, error);
        if (fault instanceof WorkerLostError) return undefined;
        throw fault;
      }
    },

    close: temporal.close,
  };
};

function explain(worker: string, error: unknown): unknown {
  if (error instanceof ActivityNotFoundError) return new WorkerLostError(worker, 'forgotten');
  if (!(error instanceof ActivityExecutionFailedError)) return error;

  const failure = error.cause;
  if (failure instanceof TimeoutFailure) {
    return new WorkerLostError(
      worker,
      failure.timeoutType === 'SCHEDULE_TO_START' ? 'absent' : 'silent',
    );
  }

  const { type, details } = failure instanceof ApplicationFailure ? failure : { type: undefined };
  if (type === LEAVING) return new WorkerLostError(worker, 'left');
  if (type === REFUSED) return new WorkerLostError(worker, 'refused');
  // The SDK's own word for an activity that the worker does not have.
  if (type === 'NotFoundError') return new WorkerLostError(worker, 'refused');
  if (type === HOSTS_REFUSED) {
    return new HostsRefusedError(messageOf(failure), (details ?? []).map(String));
  }
  return new BlockedError(messageOf(failure), { code: 'CLUSTER' });
}
