import { messageOf } from '../../machines/shared/errors.ts';
import { isOwn, locateAll } from '../run/location.ts';
import type { LocateOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import { StoredRun } from '../run/stored-run.ts';
import type { Status } from '../views/status.ts';

/** `own` is false for a cluster's run that this clone has neither started nor resumed. */
export type RunSummary = { run: string; live: boolean; own: boolean } & (
  | { status: Status }
  | { error: string }
);

/** The repository's runs, newest first. One that cannot be read hides none of the others. */
export async function listRuns(
  options: Pick<LocateOptions, 'cwd' | 'env'>,
  parts: Parts,
): Promise<RunSummary[]> {
  const summaries: RunSummary[] = [];

  for (const location of (await locateAll(options, parts, 'everyone')).reverse()) {
    const own = await isOwn(location);
    const run = new StoredRun(location);
    const known = await run.glance().then(
      (status) => ({ status }),
      (error) => ({ error: messageOf(error) }),
    );
    summaries.push({ run: run.id, live: (await run.owner()) !== undefined, own, ...known });
  }
  return summaries;
}
