import { join } from 'node:path';
import { UsageError } from '../../machines/shared/errors.ts';
import { parseRule } from '../policy/rule.ts';
import { type ConfigInput, configSchema } from '../project/config.ts';
import { KEY_VARIABLES } from '../project/model-keys.ts';
import { checked } from '../project/reading.ts';
import { makePrivateDirectory } from '../store/disk.ts';
import { downloadsDirectory, repositoryKey, stateHome } from '../store/home.ts';
import { acquireLock, lockHolder } from '../store/lock.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { Remote } from './git/remote.ts';
import { loadTemporalWorker } from './load.ts';
import { removeDeletedRuns } from './pool/run-folders.ts';
import { WorkerHost } from './pool/worker-host.ts';
import { workerNameIn } from './pool/worker-name.ts';
import type { WorkerPolicy } from './pool/worker-policy.ts';
import { clusterSettings } from './settings.ts';

export interface WorkerOptions {
  /** A folder in this host's clone. By default, the working directory. */
  cwd?: string;
  /** Where the `PARTITUR_*` and `TEMPORAL_*` variables are read. By default, the process's. */
  env?: NodeJS.ProcessEnv;
  /** Makes the worker end its commands, save their work and leave the pool. */
  signal: AbortSignal;
  /** What runs may have beyond the sandbox, if they ask. By default, nothing. */
  config?: Pick<ConfigInput, 'sandbox' | 'allow' | 'env' | 'forward'>;
  /** Hears a line for each job, and for each refusal. */
  onLog?: (line: string) => void;
}

export interface Worker {
  name: string;
  pool: string;
  /** Holds a folder of worktrees for each run. */
  directory: string;
  ended: Promise<void>;
}

/** Joins the pool that `PARTITUR_POOL` names, to run the tools, set-up and checks of its runs. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const { cwd = process.cwd(), env = process.env, signal, onLog: log = () => {} } = options;
  const policy = policyOf(options.config ?? {});
  assertHoldsNoKey(env, policy);

  const settings = clusterSettings(env);
  const pool = settings?.pool;
  if (!pool)
    throw new UsageError('Set PARTITUR_POOL to the name of the pool to join.', { code: 'CLUSTER' });

  const repository = await findRepository(cwd);
  const remote = new Remote(repository, settings.remote);
  const { joinPool } = await loadTemporalWorker();

  const home = stateHome(env, repository.root);
  const directory = join(home, 'workers', repositoryKey(repository.commonDir));
  const release = await lockFolder(directory);

  try {
    // This also tries the remote. A worker that cannot reach it would pause every run that it served.
    await removeDeletedRuns(remote, directory, log);

    const workerHost = new WorkerHost({
      ...{ remote, policy, log, env },
      name: workerNameIn(directory),
      directoryOf: (run) => join(directory, run),
      downloads: downloadsDirectory(home, repository.commonDir),
    });
    const { ended } = await joinPool({ pool, env }, workerHost, signal);

    const closed = ended.finally(() => workerHost.close().finally(release));
    return { name: workerHost.name, pool, directory, ended: closed };
  } catch (error) {
    release();
    throw error;
  }
}

/** A project's own tests may need a provider's key, but never the one of the default model. */
function assertHoldsNoKey(env: NodeJS.ProcessEnv, policy: WorkerPolicy): void {
  const mayBeNamed = (name: string) => !KEY_VARIABLES.anthropic.includes(name);
  const keys = [...new Set(Object.values(KEY_VARIABLES).flat())].filter(
    (name) => env[name] && !(mayBeNamed(name) && policy.env.includes(name)),
  );
  if (keys.length === 0) return;

  const unset = keys.map((name) => `-u ${name}`).join(' ');
  const orElse = keys.every(mayBeNamed) ? ' If commands need one, name it with --env.' : '';
  throw new UsageError(
    `A worker runs agents' commands and calls no model, so it must not hold a model's key. Start it with \`env ${unset} partitur worker\`.${orElse}`,
    { code: 'CLUSTER' },
  );
}

function policyOf(config: NonNullable<WorkerOptions['config']>): WorkerPolicy {
  const settings = checked("the worker's settings", configSchema, config);
  const { sandbox = 'auto', allow = [], env = [], forward = [] } = settings;

  const idle = allow.find((rule) => !['host', 'network', 'domain'].includes(parseRule(rule).scope));
  if (idle) {
    throw new UsageError(
      `${JSON.stringify(idle)} means nothing to a worker. Give it Host, Network or Domain rules, or \`--sandbox off\`.`,
    );
  }
  return { sandbox, allow, env, forward };
}

async function lockFolder(directory: string): Promise<() => void> {
  makePrivateDirectory(directory);

  return acquireLock(directory).catch(async (error) => {
    const other = await lockHolder(directory);
    if (!other) throw error;

    throw new UsageError(
      `Another worker (${other}) uses ${directory}. Give this one a PARTITUR_HOME of its own.`,
      { code: 'OWNED' },
    );
  });
}
