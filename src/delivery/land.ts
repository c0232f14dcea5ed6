import { settingsOf } from '../../machines/shared/select.ts';
import { frozenOf } from '../run/frozen.ts';
import { locateAll } from '../run/location.ts';
import type { LocateOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import { assertCommandsCanRun } from '../run/preflight.ts';
import { openRun, StoredRun } from '../run/stored-run.ts';
import { type Status, statusOf } from '../views/status.ts';
import { diffOf, type LandResult, land } from '../workspace/git/land.ts';
import { branchName } from '../workspace/git/refs.ts';
import { inWorkspace, whileOwning } from './ownership.ts';

export interface LandOptions extends LocateOptions {
  /** With false, lands whatever the check would say. */
  check?: boolean;
  /** Hears that the check has to run again, which may take a while. */
  onCheck?: (command: string) => void;
  signal?: AbortSignal;
}

/** The run that is named, or else the latest. A review changes nothing, so it is passed over. */
async function runToDeliver(options: LocateOptions, parts: Parts) {
  const run = await openRun(options, parts);
  const latest = { run, ...(await run.read()) };
  if (options.run !== undefined || frozenOf(latest.world).job?.kind !== 'review') return latest;

  for (const location of (await locateAll(options, parts)).reverse()) {
    const earlier = new StoredRun(location);
    const { world, tally } = await earlier.read();
    if (frozenOf(world).job?.kind !== 'review') return { run: earlier, world, tally };
  }
  return latest;
}

/** All that the team changed, as a patch. The user's own unsaved edits are not part of it. */
export async function diffRun(
  options: LocateOptions & { stat?: boolean },
  parts: Parts,
): Promise<Buffer> {
  const { run, world } = await runToDeliver(options, parts);
  const { origin, unsaved } = frozenOf(world).beginning;
  await run.location.cluster?.fetchBranch(run.id);

  return diffOf(run.location.repository, unsaved ?? origin, branchName(run.id), options);
}

/**
 * Merges a run's branch into the one that is checked out. Any commit but the one that the run
 * found green is checked first. A refusal is a `UsageError`, and changes nothing.
 */
export async function landRun(
  options: LandOptions,
  parts: Parts,
): Promise<LandResult & { status: Status }> {
  const { run, world, tally } = await runToDeliver(options, parts);
  const { location } = run;
  const status = statusOf(world, tally);
  await location.cluster?.fetchBranch(run.id);

  const { check, setup } = settingsOf(world);
  const { origin, unsaved } = frozenOf(world).beginning;
  const { onCheck, signal = new AbortController().signal } = options;

  async function recheck(commit: string) {
    const isKnownGreen = commit === status.tip && status.check_result === 'green';
    if (check === null || isKnownGreen || options.check === false) return undefined;

    // It runs here, even if the run's own checks ran on a pool.
    await assertCommandsCanRun({}, settingsOf(world), options.env);
    const [result] = await whileOwning(location, () => {
      onCheck?.(check);
      return inWorkspace(
        location,
        world,
        (workspace) => workspace.check(commit, [check], setup, signal),
        options.env,
      );
    });
    return result;
  }

  const { repository } = location;
  return {
    ...(await land({ repository, branch: status.branch, base: origin, unsaved, recheck })),
    status,
  };
}
