import { UsageError } from '../../machines/shared/errors.ts';
import { loadTemporalClient } from './load.ts';
import type { SharedPool } from './pool/pool.ts';
import type { WorkerDescription } from './pool/upkeep.ts';
import { clusterSettings } from './settings.ts';

export type WorkerSummary = {
  name: string;
  /** When it last began to wait for work. */
  last_seen: string;
} & (({ answers: true } & WorkerDescription) | { answers: false });

export async function workersOf(pool: SharedPool): Promise<WorkerSummary[]> {
  const summaries = (await pool.workers()).map(async ({ name, lastSeen }) => {
    const description = await pool.ask(name, { kind: 'describe' });
    const known = { name, last_seen: new Date(lastSeen).toISOString() };

    return description
      ? { ...known, answers: true as const, ...description }
      : { ...known, answers: false as const };
  });
  return Promise.all(summaries);
}

/** The workers that Temporal has seen in the pool in the last minutes, and whether each answers. */
export async function listWorkers(
  options: { env?: NodeJS.ProcessEnv } = {},
): Promise<WorkerSummary[]> {
  const { env = process.env } = options;
  const name = clusterSettings(env)?.pool;
  if (!name) throw new UsageError('Set PARTITUR_POOL to the name of a pool.', { code: 'CLUSTER' });

  const pool = await (await loadTemporalClient()).connectPool({ pool: name, env });
  return workersOf(pool).finally(() => pool.close());
}
