import { ApplicationFailure, Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { messageOf } from '../../../machines/shared/errors.ts';
import { HostsRefusedError } from '../../workspace/workspace.ts';
import type { JoinPool, Member } from '../pool/pool.ts';
import { RunRefusedError } from '../pool/worker-policy.ts';
import {
  ASSIGN,
  HOSTS_REFUSED,
  LEAVING,
  PERFORM,
  queueOf,
  REFUSED,
  temporalFault,
  temporalSettings,
  UPKEEP,
} from './temporal.ts';

/** A cancellation comes as the answer to a heartbeat, so this is also how soon a command stops. */
const HEARTBEAT_MS = 1_000;

/** Jobs wait for each other in the workspace. One that waited in the queue would look lost. */
const MAX_JOBS = 10_000;

Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });

export const joinPool: JoinPool = async ({ pool, env }, member, stop) => {
  const { connection: options, namespace } = temporalSettings(env);
  const explain = (error: unknown): never => {
    throw temporalFault(options.address, error);
  };

  const connection = await NativeConnection.connect(options).catch(explain);
  const shared = { connection, namespace, identity: member.name };

  const workers = await Promise.all([
    // With one poll each, the workers of a pool take turns.
    Worker.create({
      ...shared,
      taskQueue: pool,
      activities: { [ASSIGN]: (run: unknown) => offer(member, run) },
      maxConcurrentActivityTaskPolls: 1,
    }),
    Worker.create({
      ...shared,
      taskQueue: queueOf(pool, member.name),
      activities: {
        [PERFORM]: (job: unknown) => perform((signal) => member.perform(job, signal), stop),
        [UPKEEP]: (request: unknown) => perform(() => member.answer(request), stop),
      },
      maxConcurrentActivityTaskExecutions: MAX_JOBS,
      maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    }),
  ]).catch(async (error) => {
    await connection.close();
    return explain(error);
  });

  return {
    ended: serve(workers, stop)
      .catch(explain)
      .finally(() => connection.close()),
  };
};

/** Runs until `stop` aborts or one of the two fails. */
async function serve(workers: Worker[], stop: AbortSignal): Promise<void> {
  const shutDown = () => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };

  const running = workers.map((worker) => worker.run().finally(shutDown));
  if (stop.aborted) shutDown();
  stop.addEventListener('abort', shutDown);

  await Promise.allSettled(running);
  await Promise.all(running);
}

async function offer(member: Member, run: unknown): Promise<string> {
  await member.accept(run).catch((error) => {
    throw ApplicationFailure.nonRetryable(messageOf(error), REFUSED);
  });
  return member.name;
}

/** Temporal also cancels a job that it has given up on, so a worker that was cut off stops it. */
async function perform(work: (signal: AbortSignal) => Promise<unknown>, stop: AbortSignal) {
  const context = Context.current();
  const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);

  try {
    return await work(context.cancellationSignal);
  } catch (error) {
    if (error instanceof RunRefusedError) {
      throw ApplicationFailure.nonRetryable(error.message, REFUSED);
    }
    if (error instanceof HostsRefusedError && !stop.aborted) {
      throw ApplicationFailure.nonRetryable(error.message, HOSTS_REFUSED, ...error.hosts);
    }
    throw ApplicationFailure.nonRetryable(messageOf(error), stop.aborted ? LEAVING : 'Error');
  } finally {
    clearInterval(heartbeat);
  }
}
