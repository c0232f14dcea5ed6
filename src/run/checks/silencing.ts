import { posix } from 'node:path';
import { addsFailures, namesItsFailures } from '../../../machines/merge-queue/compare.ts';
import type { CheckReport, RestoredReport } from '../../../machines/shared/work.ts';
import type { Change } from '../../workspace/git/changes.ts';
import { commitWithout } from '../../workspace/git/compare.ts';
import { standalone } from '../../workspace/protection/standalone.ts';
import { type ChangedTests, changedTestFiles, grantedToAnyone } from './changed-tests.ts';
import { type Checker, resultsOf } from './checker.ts';

/** A new test file can silence the user's with no sign in the output, as Go's `TestMain` does. */

export async function mightSilence(
  { repository, view }: Checker,
  commit: string,
  tests: ChangedTests,
): Promise<Change[]> {
  const [added, isGranted] = await Promise.all([tests.newTests(), grantedToAnyone(view)]);
  // A changed test may have come to need its new neighbours, which Go shares without naming them.
  const folders = new Set(changedTestFiles(view, tests).map(posix.dirname));

  return standalone(
    repository,
    commit,
    added.filter(({ path }) => !isGranted(path) && !folders.has(posix.dirname(path))),
  );
}

/** The check without `suspects`, if it then names a new failure. A coverage threshold names none. */
export async function silencedBy(
  checker: Checker,
  commit: string,
  run: CheckReport,
  suspects: Change[],
): Promise<RestoredReport | undefined> {
  const without = await commitWithout(checker.repository, commit, suspects, 'Leave new tests out');
  let report = run;

  for (const fromScratch of [false, true]) {
    [report = run] = await resultsOf(checker, without, [run.command], fromScratch);
    if (!namesItsFailures(report) || !addsFailures(report, run)) return undefined;
  }
  return { ...report, files: suspects.map(({ path }) => path) };
}
