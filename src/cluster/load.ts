import { UsageError } from '../../machines/shared/errors.ts';
import { hasCode } from '../store/disk.ts';

/** Loads an adapter, or says what to install for it. */
async function load<Adapter>(loading: Promise<Adapter>, user: string, packages: string) {
  try {
    return await loading;
  } catch (error) {
    if (!hasCode(error, 'ERR_MODULE_NOT_FOUND')) throw error;

    throw new UsageError(
      `${user} needs packages that Partitur does not install by itself. Run \`npm install ${packages}\` where Partitur is installed (with --global if it is).`,
      { code: 'CLUSTER' },
    );
  }
}

export function loadPostgres() {
  return load(import('#adapters/postgres'), 'PARTITUR_JOURNAL', 'pg');
}

export function loadTemporalClient() {
  const packages = '@temporalio/client @temporalio/envconfig';
  return load(import('#adapters/temporal-client'), 'PARTITUR_POOL', packages);
}

export function loadTemporalWorker() {
  const packages = '@temporalio/worker @temporalio/activity @temporalio/envconfig';
  return load(import('#adapters/temporal-worker'), 'A worker', packages);
}
