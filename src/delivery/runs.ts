import { messageOf } from '../../machines/shared/errors.ts';
import { settingsOf } from '../../machines/shared/select.ts';
import { frozenOf } from '../run/frozen.ts';
import { locateWithChanges, viewAtStart } from '../run/location/first-record.ts';
import { isOwn, locateAll } from '../run/location/location.ts';
import type { LocateOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import { openRun, StoredRun } from '../run/stored-run.ts';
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

/** The run that is named, or else the latest. A review changes nothing, so it is passed over. */
export async function runToDeliver(options: LocateOptions, parts: Parts) {
  const run = new StoredRun(await locateWithChanges(options, parts, 'See `partitur report`.'));
  return { run, ...(await run.read()) };
}

/** The latest run, if it has a Lead to talk to and nobody else is talking to it. */
export async function runToOffer(
  options: Pick<LocateOptions, 'cwd' | 'env'>,
  parts: Parts,
): Promise<Status | undefined> {
  const run = await openRun(options, parts);
  if ((await run.owner()) !== undefined) return undefined;

  const view = await viewAtStart(run.location);
  return view && settingsOf(view).lead === 'model' && !frozenOf(view).job
    ? run.glance()
    : undefined;
}
