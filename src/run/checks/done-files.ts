import { boundFilesOf, doneFilesOf } from '../../../machines/merge-queue/done-files.ts';
import { RUNTIME } from '../../../machines/shared/addresses.ts';
import type { BatchFile, BrokenFile } from '../../../machines/shared/batch-files.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { publish } from '../../../machines/shared/outbox.ts';
import { noteOf, the } from '../../../machines/shared/select.ts';
import { clip } from '../../../machines/shared/text.ts';
import type { CheckReport } from '../../../machines/shared/work.ts';
import { changedFiles } from '../../workspace/git/repository.ts';
import { type Checker, resultsOf } from './checker.ts';
import { putBackAt } from './put-back.ts';

/** The evidence on a batch's done files. The merge queue says which they are, and judges it. */

/** One change can break thousands of files, and each failure is stored. */
const OUTPUT_CHARACTERS = 2_000;

function checksOf(files: BatchFile[]): string[] {
  return [...new Set(files.flatMap(({ check }) => check ?? []))];
}

async function failuresAmong(...request: Parameters<typeof resultsOf>): Promise<CheckReport[]> {
  return (await resultsOf(...request)).filter(({ passed }) => !passed);
}

/** The first failing check of a done file that the candidate changes. */
export async function boundFailure(
  checker: Checker,
  { commit, tasks, fromScratch }: Omit<Effect<'merge.check'>, 'kind'>,
): Promise<CheckReport | null> {
  const { repository, view } = checker;
  if (!tasks || !noteOf(view, 'batchFiles')) return null;

  const changed = await changedFiles(repository, the(view, 'merge-queue').context.tip, commit);
  const bound = boundFilesOf(view, tasks, changed);

  // A check from scratch costs a set-up, so only one that has just failed gets it.
  for (const first of await failuresAmong(checker, commit, checksOf(bound))) {
    const { command } = first;
    const [failure] = fromScratch ? await failuresAmong(checker, commit, [command], true) : [first];
    if (!failure) continue;

    const file = JSON.stringify(bound.find(({ check }) => check === command)?.file);
    const cause = `You changed ${file}, which another task has finished. Its check must still pass.`;
    return { ...failure, output: `${cause}\n${failure.output}` };
  }
  return null;
}

/** The done files that are no longer so on `commit`. A check has to fail twice to count, and else is flaky. */
export async function brokenAt(checker: Checker, commit: string) {
  const { repository, view } = checker;
  const done = doneFilesOf(view);
  const isPutBack = await putBackAt(repository, view, commit);

  const doubted = (await failuresAmong(checker, commit, checksOf(done))).map((one) => one.command);
  const failures = new Map(
    (await failuresAmong(checker, commit, doubted)).map(({ command, output }) => [
      command,
      { command, output: clip(output, OUTPUT_CHARACTERS) },
    ]),
  );

  const flakes = doubted
    .filter((command) => !failures.has(command))
    .map((command) => publish({ type: 'check_flaked', from: RUNTIME, commit, command }));

  const broken = done.flatMap((one): BrokenFile[] => {
    const { file, check } = one;
    if (isPutBack(one)) return [{ file, failure: null }];

    const failure = failures.get(check ?? '');
    return failure ? [{ file, failure }] : [];
  });
  return { broken, flakes };
}
