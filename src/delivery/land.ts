import { isInherited, newFailures } from '../../machines/merge-queue/compare.ts';
import { standingAt } from '../../machines/merge-queue/select.ts';
import { weakensTests } from '../../machines/merge-queue/verdict.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { noteKey } from '../../machines/shared/notes.ts';
import { settingsOf, the } from '../../machines/shared/select.ts';
import type { Signal } from '../../machines/shared/signals.ts';
import { listOf } from '../../machines/shared/text.ts';
import type { View } from '../../machines/shared/view.ts';
import type { Standing } from '../../machines/shared/work.ts';
import { configSchema } from '../project/config.ts';
import { checked } from '../project/reading.ts';
import { checkCommit } from '../run/checks/check-commit.ts';
import type { Checker } from '../run/checks/checker.ts';
import { firstBeginningOf, frozenOf } from '../run/frozen.ts';
import type { Location } from '../run/location/location.ts';
import type { LocateOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import { assertCommandsCanRun } from '../run/settings/preflight.ts';
import { overlay } from '../run/settings/settings.ts';
import { type Status, statusOf } from '../views/status.ts';
import { commitRules } from '../workspace/git/as-user.ts';
import { diffOf, type LandingCheck, type LandResult, land } from '../workspace/git/land.ts';
import { branchName, branchRef } from '../workspace/git/refs.ts';
import { requireCommit } from '../workspace/git/repository.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { failuresOnly } from './failures.ts';
import { messageFor } from './message.ts';
import { inIdleWorkspace } from './ownership.ts';
import { runToDeliver } from './runs.ts';

export interface LandOptions extends LocateOptions {
  /** A command to check with in place of the run's. With false, lands whatever that would say. */
  check?: boolean | string;
  /** Makes one ordinary commit as the user, through their hooks and signing. */
  squash?: boolean;
  /** Of that commit. By default it is made from the team's commits. */
  message?: string;
  /** Hears that the check has to run again, which may take a while. */
  onCheck?: (command: string) => void;
  signal?: AbortSignal;
}

export type Landing = LandResult & {
  status: Status;
  /** What the user's own commits go through, and those that landed did not. */
  passedBy?: { hooks: string[]; signing: boolean };
};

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

  const isWeakened = restored && weakensTests(checked);
  const report = isWeakened ? restored : run;
  const preface = isWeakened ? `With your own ${listOf(restored.files)} put back:\n` : '';
  const passed = run.passed && !isWeakened;

  return {
    passed,
    cannotRun: run.cannotRun ?? false,
    output: preface + (passed ? report.output : failuresOnly(report.output)),
    failing: newFailures(report, base),
    ...(!isWeakened && isInherited(run, base) && { isInherited: true }),
  };
}

/** The run as it would be with another check. The journal keeps its own. */
function withCheck(view: View, check: string): View {
  const settings = overlay(settingsOf(view), checked('the check', configSchema, { check }));

  return {
    actor: (address) => view.actor(address),
    under: (key) => view.under(key),
    inbox: (name) => view.inbox(name),
    clock: view.clock,
    note: (key) => (key === noteKey('settings') ? settings : view.note(key)),
  };
}

/** Checks a commit from scratch, unless the run's final verdict was on that very commit. */
async function recheck(location: Location, view: View, commit: string, options: LandOptions) {
  const { repository, id } = location;
  const { onCheck, env, signal = new AbortController().signal } = options;
  const { check, setup } = settingsOf(view);
  const { tip, tipCheck } = the(view, 'merge-queue').context;

  const isKnownGood =
    commit === tip &&
    tipCheck?.command === check &&
    tipCheck.isFinal &&
    (tipCheck.passed || tipCheck.isInherited);
  if (check === null || isKnownGood || options.check === false) return undefined;

  // It runs here, even if the run's own checks ran on a pool.
  await assertCommandsCanRun({}, settingsOf(view), env);
  const teamsTip = await requireCommit(repository, branchRef(id));
  const fromScratch = (workspace: Workspace) => {
    const checker: Checker = {
      repository,
      view,
      check: (commit, commands, how) => workspace.check(commit, commands, setup, signal, how),
    };
    onCheck?.(check);
    return checkCommit(checker, { commit, tasks: null, fromScratch: true, teamsTip });
  };
  const result = await inIdleWorkspace(location, view, fromScratch, env);
  return verdictOf(result, standingAt(view, 'base'));
}

/**
 * Merges a run's branch into the one that is checked out. Any commit but the one of the run's
 * final verdict is checked first, from scratch. Whatever does not land changes nothing.
 */
export async function landRun(options: LandOptions, parts: Parts): Promise<Landing> {
  const { check, squash, message, env = process.env, signal } = options;
  if (message !== undefined && (!squash || !message.trim())) {
    throw new UsageError(
      'A message is for a squash, and must not be blank: pass --squash --message TEXT.',
    );
  }

  const { run, world, tally } = await runToDeliver(options, parts);
  const { location } = run;
  const { repository } = location;
  const status = statusOf(world, tally);
  const view = typeof check === 'string' ? withCheck(world, check) : world;
  const { origin, unsaved } = frozenOf(world).beginning;
  const first = firstBeginningOf(world);
  const commits = [first.base, ...status.tasks.flatMap(({ commit }) => commit ?? [])];
  const user = { root: repository.root, env, signal };
  await location.cluster?.fetchBranch(run.id);

  const result = await land({
    repository,
    branch: status.branch,
    base: origin,
    history: { origin: first.origin, commits },
    unsaved,
    recheck: (commit) => recheck(location, view, commit, options),
    squash: squash
      ? { user, message: async (since) => message ?? messageFor(repository, world, since) }
      : undefined,
  });

  if (result.kind === 'refused') return { ...result, output: failuresOnly(result.output), status };
  if (result.kind !== 'landed' || squash) return { ...result, status };
  return { ...result, status, passedBy: await commitRules(user) };
}
