import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import { settingsOf } from '../../machines/shared/select.ts';
import { World } from '../kernel/world.ts';
import { frozenOf } from '../run/frozen.ts';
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
  const run = await openRun(options, parts);
  const latest = { run, ...(await run.read()) };
  if (frozenOf(latest.world).job?.kind !== 'review') return latest;

  for (const location of options.run ? [] : (await locateAll(options, parts)).reverse()) {
    const earlier = new StoredRun(location);
    const { world, tally } = await earlier.read();
    if (frozenOf(world).job?.kind !== 'review') return { run: earlier, world, tally };
  }
  throw new UsageError(`Run ${run.id} is a review, and changed nothing. See \`partitur report\`.`);
}

/** The latest run, if it has a Lead to talk to and nobody else is talking to it. */
export async function runToOffer(
  options: Pick<LocateOptions, 'cwd' | 'env'>,
  parts: Parts,
): Promise<Status | undefined> {
  const run = await openRun(options, parts);
  if ((await run.owner()) !== undefined) return undefined;

  // The first record says so, and a long journal would hold the terminal up.
  for await (const [first] of run.commits()) {
    if (!first) continue;

    const world = new World();
    world.apply(first);
    return settingsOf(world).lead === 'model' && !frozenOf(world).job ? run.glance() : undefined;
  }
  return undefined;
}
