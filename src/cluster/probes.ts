import { UsageError } from '../../machines/shared/errors.ts';
import { listOf } from '../../machines/shared/text.ts';
import manifest from '../../package.json' with { type: 'json' };
import type { Repository } from '../workspace/git/repository.ts';
import { Remote } from './git/remote.ts';
import { Tables } from './journal/tables.ts';
import { loadPostgres, loadTemporalClient } from './load.ts';
import type { ClusterSettings } from './settings.ts';
import { workersOf } from './workers.ts';

/** Says what it found, warns, or throws. */
type Probe = () => Promise<string | { warning: string }>;

/** The first with `idle_session_timeout`, which frees the lock of an owner that fell silent. */
const OLDEST_POSTGRES = 14;
const REMOTE_TIMEOUT_MS = 20_000;

async function probeRemote(repository: Repository, name: string) {
  const remote = new Remote(repository, name, REMOTE_TIMEOUT_MS);
  await remote.tryPush();
  return `${remote.label} answers, and takes atomic pushes`;
}

async function probePostgres(url: string) {
  const session = await (await loadPostgres()).openDatabase(url).session();
  const { version, mayWrite } = await new Tables(session).survey().finally(() => session.close());

  if (Number.parseInt(version, 10) < OLDEST_POSTGRES) {
    throw new UsageError(`${version} is too old. Use PostgreSQL ${OLDEST_POSTGRES} or later.`, {
      code: 'CLUSTER',
    });
  }
  if (mayWrite) return `PostgreSQL ${version}`;

  return {
    warning: `PostgreSQL ${version}, but this user can only look at runs. To start one, it needs a primary server, and the right to create and write the tables partitur_*.`,
  };
}

async function probePool(name: string, env: NodeJS.ProcessEnv) {
  const pool = await (await loadTemporalClient()).connectPool({ pool: name, env }, { tries: 1 });
  const workers = await workersOf(pool).finally(() => pool.close());

  const present = workers.filter((worker) => worker.answers);
  const others = present.filter(({ version }) => version !== manifest.version);
  const names = (some: typeof present) => listOf(some.map((worker) => worker.name));
  const text = `${pool.server}\nWorkers in the pool ${name}: ${names(present)}.`;

  if (present.length === 0) return { warning: `${text} Start one with \`partitur worker\`.` };
  if (others.length === 0) return text;
  return { warning: `${text} Install Partitur ${manifest.version} on ${names(others)}.` };
}

/** One probe, by name, for each server that the settings name. None changes anything. */
export function clusterProbes(
  repository: Repository,
  { remote, journal, pool, env }: ClusterSettings,
): Record<string, Probe> {
  return {
    remote: () => probeRemote(repository, remote),
    ...(journal && { postgres: () => probePostgres(journal) }),
    ...(pool && { temporal: () => probePool(pool, env) }),
  };
}
