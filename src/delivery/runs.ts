import { messageOf } from '../errors.ts';
import { locationOf } from '../run/location.ts';
import type { LocateOptions } from '../run/options.ts';
import { StoredRun } from '../run/stored-run.ts';
import { listRuns as listIds, runsDirectory, stateHome } from '../store/home.ts';
import type { Status } from '../views/status.ts';
import { findRepository } from '../workspace/git/repository.ts';

export type RunSummary = { run: string; live: boolean } & ({ status: Status } | { error: string });

/** The repository's runs, newest first. One that cannot be read hides none of the others. */
export async function listRuns({
  cwd = process.cwd(),
  env = process.env,
}: Pick<LocateOptions, 'cwd' | 'env'> = {}): Promise<RunSummary[]> {
  const repository = await findRepository(cwd);
  const home = stateHome(env, repository.root);
  const summaries: RunSummary[] = [];

  for (const id of listIds(runsDirectory(home, repository.commonDir)).reverse()) {
    const run = new StoredRun(locationOf(repository, home, id));
    const known = await run.glance().then(
      (status) => ({ status }),
      (error) => ({ error: messageOf(error) }),
    );
    summaries.push({ run: id, live: (await run.owner()) !== undefined, ...known });
  }
  return summaries;
}
