import { UsageError } from '../../machines/shared/errors.ts';

/** How a host reaches the others. None of it is journaled: each host has its own credentials. */
export interface ClusterSettings {
  /** The git remote, by name or URL, that commits move through. */
  remote: string;
  /** The URL of the PostgreSQL database that holds journals. Without it, they stay on this host. */
  journal: string | undefined;
  /** The Temporal task queue that workers join. Without it, commands run on this host. */
  pool: string | undefined;
  /** Where Temporal's own settings are read. */
  env: NodeJS.ProcessEnv;
}

/** Laid over an environment, this keeps a run on one machine. */
export const NO_CLUSTER = { PARTITUR_JOURNAL: '', PARTITUR_POOL: '' };

/** Undefined by default, when everything happens on this machine. */
export function clusterSettings(env: NodeJS.ProcessEnv): ClusterSettings | undefined {
  const journal = env.PARTITUR_JOURNAL?.trim() || undefined;
  const pool = env.PARTITUR_POOL?.trim() || undefined;
  const remote = env.PARTITUR_REMOTE?.trim();
  if (!journal && !pool) return undefined;

  // The value is never repeated in a message, because it may hold a password.
  if (journal && !/^postgres(ql)?:\/\//.test(journal)) {
    throw new UsageError(
      'PARTITUR_JOURNAL must be a URL such as postgres://user@host/database. Unset it to keep journals on this machine.',
      { code: 'CLUSTER' },
    );
  }
  if (pool && !/^\w[\w.-]{0,99}$/.test(pool)) {
    throw new UsageError(
      'PARTITUR_POOL must be a name of up to 100 letters, digits, dots, dashes and underscores.',
      { code: 'CLUSTER' },
    );
  }
  // There is no default: unfinished work and unpushed commits go there.
  if (!remote || remote.startsWith('-')) {
    throw new UsageError(
      "Hosts exchange a run's commits, unfinished work included, through a git remote. Set PARTITUR_REMOTE to the name or URL of one that all of them can push to.",
      { code: 'CLUSTER' },
    );
  }
  return { remote, journal, pool, env };
}
