import {
  addsFailures,
  namesItsFailures,
  passesFewer,
} from '../../../machines/merge-queue/compare.ts';
import { standingAt } from '../../../machines/merge-queue/select.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { noteOf, settingsOf } from '../../../machines/shared/select.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import type { CheckReport, Incoming, RestoredReport } from '../../../machines/shared/work.ts';
import { failedTriesOf } from '../../../machines/task/select.ts';
import { commitWithout } from '../../workspace/git/compare.ts';
import {
  type ChangedTests,
  changedByBatch,
  changedByCatchUp,
  changedByTeam,
} from './changed-tests.ts';
import { type Checker, resultsOf } from './checker.ts';
import { boundFailure } from './done-files.ts';
import { mightSilence, silencedBy } from './silencing.ts';

interface CheckRequest extends Omit<Effect<'merge.check'>, 'kind'> {
  /** Where the team's work ends, if `commit` also has the user's. */
  teamsTip?: string;
  /** The user's commits that `commit` takes in. Their tests are the ones that count. */
  incoming?: Incoming | null;
}

const RESTORED = "Put the user's tests back";

async function reportsOn(
  checker: Checker,
  { commit, tasks, fromScratch }: CheckRequest,
  commands: string[],
): Promise<CheckReport[]> {
  const results = await resultsOf(checker, commit, commands, fromScratch);

  return results.map(({ advice, ...report }) => ({
    ...report,
    ...(tasks === null && advice && { advice }),
    ...(fromScratch && { fromScratch }),
  }));
}

/** The run's check once more, on the user's tests, if there is a reason to doubt the first. */
async function withUsersTests(
  checker: Checker,
  request: CheckRequest,
  run: CheckReport,
  tests: ChangedTests,
): Promise<RestoredReport | undefined> {
  const tip = standingAt(checker.view, 'tip');
  const mayBeAccepted = run.passed || (namesItsFailures(run) && (request.incoming || !tip?.passed));
  // A new test can silence the others, as with `it.only`.
  const hasFewer = !tests.usesAGrant && passesFewer(run, tip);
  if (!mayBeAccepted || !(tests.isDue || hasFewer)) return undefined;

  const [originals, added] = await Promise.all([tests.ungranted(), tests.newTests()]);
  if (originals.length === 0 && !(hasFewer && added.length > 0)) return undefined;

  const files = (originals.length > 0 ? originals : added).map(({ path }) => path);

  // New tests may need the helpers that are put back, but a coverage threshold may need them.
  const choices = [[...added, ...originals], ...(added.length > 0 && !hasFewer ? [originals] : [])];
  let first: RestoredReport | undefined;

  for (const entries of choices) {
    const commit = await commitWithout(checker.repository, request.commit, entries, RESTORED);
    const [report = run] = await reportsOn(checker, { ...request, commit }, [run.command]);
    const restored = { ...report, files };

    if (!addsFailures(report, run)) return restored;
    first ??= restored;
  }
  return first;
}

/** One more run of the check can wait for the final verdict, unless the work was sent back before. */
async function withoutNewTests(
  checker: Checker,
  { commit, tasks }: CheckRequest,
  run: CheckReport,
  tests: ChangedTests,
): Promise<Pick<Signal<'CHECKED'>, 'restored' | 'hasUntriedTests'>> {
  const isDue = tasks === null || tasks.some((id) => failedTriesOf(checker.view, id) > 0);
  if (!(run.passed || namesItsFailures(run)) || !(isDue || run.fromScratch)) return {};

  const suspects = await mightSilence(checker, commit, tests);
  if (suspects.length === 0) return {};

  return isDue
    ? { restored: await silencedBy(checker, commit, run, suspects) }
    : { hasUntriedTests: true };
}

function changedTestsOf(
  { repository, view }: Checker,
  { commit, tasks, teamsTip, incoming }: CheckRequest,
) {
  if (incoming) return changedByCatchUp(repository, view, commit, incoming.testsAt, tasks ?? []);
  return tasks
    ? changedByBatch(repository, view, commit)
    : changedByTeam(repository, view, commit, teamsTip);
}

/** The run's check on the user's own commit, if that could excuse the failures of `request`. */
export async function checkOfBase(
  checker: Checker,
  request: CheckRequest,
  { run }: Signal<'CHECKED'>,
  base: string,
): Promise<CheckReport | undefined> {
  if (!run || !namesItsFailures(run)) return undefined;
  if (base === request.commit) return run;

  return (await reportsOn(checker, { ...request, commit: base }, [run.command]))[0];
}

/** Gathers all that the merge queue needs to judge a commit. It judges nothing itself. */
export async function checkCommit(
  checker: Checker,
  request: CheckRequest,
): Promise<Signal<'CHECKED'>> {
  const { view } = checker;
  const { check } = settingsOf(view);

  const own = (request.tasks ?? []).flatMap((task) => noteOf(view, 'task', task)?.check ?? []);
  const [reports, tests] = await Promise.all([
    reportsOn(checker, request, [...new Set([...own, ...(check ? [check] : [])])]),
    changedTestsOf(checker, request),
  ]);

  const run = reports.find(({ command }) => command === check) ?? null;
  if (run && !run.passed && tests.hasStepsAfterTests) run.mayHaveSkippedSteps = true;

  const failure =
    reports.find(({ command, passed }) => !passed && own.includes(command)) ??
    (await boundFailure(checker, request));
  const { testChanges, usesAGrant } = tests;
  const checked = { type: 'CHECKED', run, failure, testChanges, usesAGrant } as const;
  if (!run || failure) return checked;

  const restored = await withUsersTests(checker, request, run, tests);
  return {
    ...checked,
    ...(restored ? { restored } : await withoutNewTests(checker, request, run, tests)),
  };
}
