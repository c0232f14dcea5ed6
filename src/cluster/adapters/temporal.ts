import { loadClientConnectConfig } from '@temporalio/envconfig';
import { BlockedError, messageOf, UsageError } from '../../../machines/shared/errors.ts';

/** The activity that any worker of a pool answers with its name. */
export const ASSIGN = 'partitur.assign';
/** The activity that one worker does a job in. */
export const PERFORM = 'partitur.perform';
/** The activity that one worker answers an operator's command in. */
export const UPKEEP = 'partitur.upkeep';
/** The type of failure of a job that the worker's policy did not let begin. */
export const REFUSED = 'RunRefused';
/** The type of failure of a job that was cut short because its worker is stopping. */
export const LEAVING = 'WorkerLeaving';

/** The type of a failure whose details are the hosts that a set-up was kept from. */
export const HOSTS_REFUSED = 'HostsRefused';

export const queueOf = (pool: string, worker: string) => `${pool}@${worker}`;

/** The `TEMPORAL_*` variables and `temporal.toml`, as Temporal's own tools read them. */
export function temporalSettings(env: NodeJS.ProcessEnv) {
  const defined = Object.entries(env).flatMap(([name, value]) => (value ? [[name, value]] : []));

  try {
    const { connectionOptions, namespace = 'default' } = loadClientConnectConfig({
      overrideEnvVars: Object.fromEntries(defined),
    });
    const { address = 'localhost:7233', apiKey, tls, metadata } = connectionOptions;
    return { connection: { address, apiKey, tls, metadata }, namespace };
  } catch (error) {
    // A parser's further lines quote the file, which may hold a key.
    const [cause] = messageOf(error).split('\n');
    throw new UsageError(
      `Cannot read Temporal's settings (${cause}). Check the TEMPORAL_* variables.`,
      { code: 'CLUSTER' },
    );
  }
}

export function temporalFault(address: string, error: unknown): BlockedError {
  const cause = error instanceof Error && error.cause ? error.cause : error;

  return new BlockedError(
    `Temporal at ${address} cannot be used (${messageOf(cause)}). A pool needs Temporal Server 1.31 or later, with the dynamic setting activity.enableStandalone on. Start one, or correct the TEMPORAL_* variables.`,
    { code: 'CLUSTER' },
  );
}
