import { type Change, isAbsent } from '../git/changes.ts';
import { changesBetween, storeText } from '../git/compare.ts';
import { listFiles, type Repository, readAt } from '../git/repository.ts';
import { hasStepsAfterTests } from '../test-report/scripts.ts';
import { putBackFor } from './partly-protected.ts';
import { matcherOf, RUNNER_CONFIGURATION, SNAPSHOT, TEST } from './patterns.ts';
import { scriptsOf } from './scripts.ts';

/** Which files are the user's tests, and what a commit has done to them. */
export interface Protection {
  /** Whether a failing test may keep a later step of the check from running. */
  hasStepsAfterTests: boolean;
  /** Whether a file of this name is protected, in whole or in part, if the base has it. */
  covers(path: string): boolean;
  /** Those of `paths` that `commit` has changed since `from`. `before` is what would be put back. */
  changes(from: string, commit: string, paths: string[]): Promise<Change[]>;
  /** The tests that `commit` adds to the base. */
  newTests(commit: string): Promise<Change[]>;
}

const OUTRANKS_A_MAKEFILE = /(^|\/)(GNU)?makefile$/;

const isATest = (path: string) => TEST.test(path) || SNAPSHOT.test(path);

export async function protectionAt(
  repository: Repository,
  base: string,
  check: string | null,
  globs: string[],
): Promise<Protection> {
  const read = (commit: string) => (path: string) => readAt(repository, commit, path);
  const isNamed = await matcherOf(globs);
  const { files: scripts, steps } =
    check === null ? { files: new Set(), steps: [] } : await scriptsOf(check, read(base));

  const isWhole = (path: string) =>
    isNamed(path) || scripts.has(path) || RUNNER_CONFIGURATION.test(path);
  // A project with no tests has none that new configuration could turn off.
  const hasTests = async () => (await listFiles(repository, base)).some(isATest);

  async function changeOf(change: Change, from: string, commit: string): Promise<Change[]> {
    const { path, before } = change;
    const putBack = isWhole(path) ? undefined : putBackFor(path);
    if (!putBack) {
      const counts =
        !isAbsent(before) ||
        ((RUNNER_CONFIGURATION.test(path) || OUTRANKS_A_MAKEFILE.test(path)) && (await hasTests()));
      return counts ? [change] : [];
    }

    const [original, current] = await Promise.all([read(from)(path), read(commit)(path)]);
    const restored = putBack(original ?? '', current ?? '');
    if (restored === (current ?? '') || (original === null && !(await hasTests()))) return [];
    if (original === null || current === null) return [change];

    return [{ ...change, before: { ...before, id: await storeText(repository, restored) } }];
  }

  return {
    hasStepsAfterTests: hasStepsAfterTests(steps.join(' && ')),
    covers: (path) => isWhole(path) || isATest(path) || putBackFor(path) !== undefined,

    async changes(from, commit, paths) {
      if (paths.length === 0) return [];

      const wanted = new Set(paths);
      const changes: Change[] = [];
      for (const entry of await changesBetween(repository, from, commit)) {
        if (wanted.has(entry.path)) changes.push(...(await changeOf(entry, from, commit)));
      }
      return changes;
    },

    async newTests(commit) {
      const entries = await changesBetween(repository, base, commit);
      return entries.filter(
        (entry) =>
          isAbsent(entry.before) && isATest(entry.path) && !RUNNER_CONFIGURATION.test(entry.path),
      );
    },
  };
}
