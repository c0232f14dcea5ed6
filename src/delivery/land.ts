import { isInherited } from '../../machines/merge-queue/ratchet.ts';
import { standingAt } from '../../machines/merge-queue/select.ts';
import { weakensTests } from '../../machines/merge-queue/verdict.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { settingsOf, the } from '../../machines/shared/select.ts';
import type { Signal } from '../../machines/shared/signals.ts';
import { listOf } from '../../machines/shared/text.ts';
import type { Standing } from '../../machines/shared/work.ts';
import { type Checker, checkCommit } from '../run/checks/check-commit.ts';
import { frozenOf } from '../run/frozen.ts';
import { locateAll } from '../run/location.ts';
import type { LocateOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import { assertCommandsCanRun } from '../run/preflight.ts';
import { openRun, StoredRun } from '../run/stored-run.ts';
import { type Status, statusOf } from '../views/status.ts';
import { diffOf, type LandingCheck, type LandResult, land } from '../workspace/git/land.ts';
import { branchName, branchRef } from '../workspace/git/refs.ts';
import { requireCommit } from '../workspace/git/repository.ts';
import type { Workspace } from '../workspace/workspace.ts';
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
  if (frozenOf(latest.world).job?.kind !== 'review') return latest;

  for (const location of options.run ? [] : (await locateAll(options, parts)).reverse()) {
    const earlier = new StoredRun(location);
    const { world, tally } = await earlier.read();
    if (frozenOf(world).job?.kind !== 'review') return { run: earlier, world, tally };
  }
  throw new UsageError(`Run ${run.id} is a review, and changed nothing. See \`partitur report\`.`);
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

function verdictOf(
  checked: Signal<'CHECKED'>,
  base: Standing | undefined,
): LandingCheck | undefined {
  const { run, restored } = checked;
  if (!run) return undefined;

  if (restored && weakensTests(checked)) {
    const output = `With your own ${listOf(restored.files)} put back:\n${restored.output}`;
    return { passed: false, cannotRun: false, output };
  }
  const { passed, cannotRun = false, output } = run;
  return { passed, cannotRun, output, ...(isInherited(run, base) && { isInherited: true }) };
}

/**
 * Merges a run's branch into the one that is checked out. Any commit but the one of the run's
 * final verdict is checked first, from scratch. A refusal is a `UsageError`, and changes nothing.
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

  const { repository } = location;

  async function recheck(commit: string) {
    const { tipCheck } = the(world, 'merge-queue').context;
    const isKnownGood =
      commit === status.tip &&
      tipCheck?.command === check &&
      tipCheck.isFinal &&
      (tipCheck.passed || tipCheck.isInherited);
    if (check === null || isKnownGood || options.check === false) return undefined;

    // It runs here, even if the run's own checks ran on a pool.
    await assertCommandsCanRun({}, settingsOf(world), options.env);
    const teamsTip = await requireCommit(repository, branchRef(run.id));
    const fromScratch = (workspace: Workspace) => {
      const checker: Checker = {
        repository,
        view: world,
        check: (commit, commands, how) => workspace.check(commit, commands, setup, signal, how),
      };
      return checkCommit(checker, { commit, tasks: null, fromScratch: true, teamsTip });
    };
    const checked = await whileOwning(location, () => {
      onCheck?.(check);
      return inWorkspace(location, world, fromScratch, options.env);
    });
    return verdictOf(checked, standingAt(world, 'base'));
  }

  return {
    ...(await land({ repository, branch: status.branch, base: origin, unsaved, recheck })),
    status,
  };
}
