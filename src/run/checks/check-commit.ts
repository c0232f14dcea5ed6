import {
  addsFailures,
  namesItsFailures,
  passesFewer,
} from '../../../machines/merge-queue/ratchet.ts';
import { checkTimeoutOf, standingAt } from '../../../machines/merge-queue/select.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { noteOf, settingsOf } from '../../../machines/shared/select.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { CheckReport, Incoming, RestoredReport } from '../../../machines/shared/work.ts';
import { commitWithout } from '../../workspace/git/compare.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import type { CheckOptions, CheckResult } from '../../workspace/workspace.ts';
import {
  type ChangedTests,
  changedByBatch,
  changedByCatchUp,
  changedByTeam,
} from './changed-tests.ts';
import { boundFailure } from './done-files.ts';

export interface Checker {
  repository: Repository;
  view: View;
  check(commit: string, commands: string[], options: CheckOptions): Promise<CheckResult[]>;
}

interface Job extends Omit<Effect<'merge.check'>, 'kind'> {
  /** Where the team's work ends, if `commit` also has the user's. */
  teamsTip?: string;
  /** The user's commits that `commit` takes in. Their tests are the ones that count. */
  incoming?: Incoming | null;
}

const RESTORED = "Put the user's tests back";

async function reportsOn(
  { check, view }: Checker,
  { commit, tasks, fromScratch }: Job,
  commands: string[],
): Promise<CheckReport[]> {
  if (commands.length === 0) return [];
  const results = await check(commit, commands, { fromScratch, timeoutMs: checkTimeoutOf(view) });

  return commands.map((command, position) => {
    const { passed = false, output = '', advice, ...rest } = results[position] ?? {};
    return {
      ...rest,
      command,
      passed,
      output,
      ...(tasks === null && advice && { advice }),
      ...(fromScratch && { fromScratch }),
    };
  });
}

/** The run's check once more, on the user's tests, if there is a reason to doubt the first. */
async function withUsersTests(
  checker: Checker,
  job: Job,
  run: CheckReport,
  tests: ChangedTests,
): Promise<RestoredReport | undefined> {
  const tip = standingAt(checker.view, 'tip');
  const mayBeAccepted = run.passed || (namesItsFailures(run) && (job.incoming || !tip?.passed));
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
    const commit = await commitWithout(checker.repository, job.commit, entries, RESTORED);
    const [report = run] = await reportsOn(checker, { ...job, commit }, [run.command]);
    const restored = { ...report, files };

    if (!addsFailures(report, run)) return restored;
    first ??= restored;
  }
  return first;
}

function changedTestsOf({ repository, view }: Checker, { commit, tasks, teamsTip, incoming }: Job) {
  if (incoming) return changedByCatchUp(repository, view, commit, incoming.testsAt, tasks ?? []);
  return tasks
    ? changedByBatch(repository, view, commit)
    : changedByTeam(repository, view, commit, teamsTip);
}

/** The run's check on the user's own commit, if that could excuse the failures of `job`. */
export async function checkOfBase(
  checker: Checker,
  job: Job,
  { run }: Signal<'CHECKED'>,
  base: string,
): Promise<CheckReport | undefined> {
  if (!run || !namesItsFailures(run)) return undefined;
  if (base === job.commit) return run;

  return (await reportsOn(checker, { ...job, commit: base }, [run.command]))[0];
}

/** Gathers all that the merge queue needs to judge a commit. It judges nothing itself. */
export async function checkCommit(checker: Checker, job: Job): Promise<Signal<'CHECKED'>> {
  const { view } = checker;
  const { check } = settingsOf(view);

  const own = (job.tasks ?? []).flatMap((task) => noteOf(view, 'task', task)?.check ?? []);
  const [reports, tests] = await Promise.all([
    reportsOn(checker, job, [...new Set([...own, ...(check ? [check] : [])])]),
    changedTestsOf(checker, job),
  ]);

  const run = reports.find(({ command }) => command === check) ?? null;
  if (run && !run.passed && tests.hasStepsAfterTests) run.mayHaveSkippedSteps = true;

  const failure =
    reports.find(({ command, passed }) => !passed && own.includes(command)) ??
    (await boundFailure(checker, job));
  const restored = run && !failure ? await withUsersTests(checker, job, run, tests) : undefined;

  const { testChanges, usesAGrant } = tests;
  return { type: 'CHECKED', run, failure, restored, testChanges, usesAGrant };
}
