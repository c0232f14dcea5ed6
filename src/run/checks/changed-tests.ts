import { testChangersOf } from '../../../machines/merge-queue/select.ts';
import { all, noteOf, settingsOf, the } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { TestChanges } from '../../../machines/shared/work.ts';
import type { Change } from '../../workspace/git/changes.ts';
import { filesByTask, onlyAddedTo } from '../../workspace/git/compare.ts';
import { changedFiles, type Repository } from '../../workspace/git/repository.ts';
import { putBackFor } from '../../workspace/protection/partly-protected.ts';
import { matcherOf } from '../../workspace/protection/patterns.ts';
import { type Protection, protectionAt } from '../../workspace/protection/protection.ts';

/** What the team has done to the user's tests, as of one commit. */
export interface ChangedTests {
  /** What the batch adds to the run's list. Absent if it touches no protected file. */
  testChanges?: TestChanges;
  usesAGrant: boolean;
  hasStepsAfterTests: boolean;
  /** Whether the user's tests must run now. Lines that are only added can wait for the final verdict. */
  isDue: boolean;
  /** The changes that no grant covers. */
  ungranted(): Promise<Change[]>;
  newTests(): Promise<Change[]>;
}

const protections = new WeakMap<Repository, { key: string; protection: Protection }>();

async function protectionOf(
  repository: Repository,
  view: View,
  testsAt = the(view, 'merge-queue').context.testsAt,
): Promise<Protection> {
  const { check, protect = [] } = settingsOf(view);
  const key = JSON.stringify([testsAt, check, protect]);

  const known = protections.get(repository);
  if (known?.key === key) return known.protection;

  const protection = await protectionAt(repository, testsAt, check, protect);
  protections.set(repository, { key, protection });
  return protection;
}

function grantedTo(view: View, tasks: string[]) {
  const { mayChange = [] } = settingsOf(view);
  return matcherOf([...mayChange, ...tasks.flatMap((id) => noteOf(view, 'mayChange', id) ?? [])]);
}

export function grantedToAnyone(view: View) {
  return grantedTo(
    view,
    all(view, 'task').map(({ context }) => context.id),
  );
}

/** The protected files that the team has changed, with those of the batch under check. */
export function changedTestFiles(view: View, { testChanges }: ChangedTests): string[] {
  return [...testChangersOf(view).keys(), ...(testChanges?.changed ?? []).map(({ file }) => file)];
}

/** Whether a task that changed the file holds a grant for it now. No other task's grant counts. */
async function wasGranted(view: View, file: string, changers: string[] = []): Promise<boolean> {
  return (await grantedTo(view, changers))(file);
}

function common(protection: Protection, commit: string) {
  return {
    hasStepsAfterTests: protection.hasStepsAfterTests,
    newTests: () => protection.newTests(commit),
  };
}

/** What a batch, merged onto the tip as `commit`, does to the tests. */
export async function changedByBatch(
  repository: Repository,
  view: View,
  commit: string,
): Promise<ChangedTests> {
  const { tip, testsAt } = the(view, 'merge-queue').context;
  const [protection, byTask] = await Promise.all([
    protectionOf(repository, view),
    filesByTask(repository, tip, commit),
  ]);

  const touches: { file: string; task: string; isGranted: boolean }[] = [];
  for (const [task, files] of byTask) {
    const isGranted = await grantedTo(view, [task]);
    for (const file of files) touches.push({ file, task, isGranted: isGranted(file) });
  }

  const pathsSince = async (from: string, paths: Iterable<string>) =>
    new Set((await protection.changes(from, commit, [...paths])).map(({ path }) => path));

  const earlier = testChangersOf(view);
  const touched = new Set(touches.map(({ file }) => file).filter(protection.covers));
  const differing = await pathsSince(testsAt, touched);
  // A change to package.json that leaves its scripts as the tip has them is nobody's change of a test.
  const fromTheTip = earlier.size > 0 ? await pathsSince(tip, differing) : differing;
  const changed = touches.filter(({ file }) => fromTheTip.has(file));
  const reverted = [...touched].filter((file) => earlier.has(file) && !differing.has(file));
  const own = [...new Set(changed.filter(({ isGranted }) => !isGranted).map(({ file }) => file))];

  // What another task was allowed to make of a file is now the user's version of it.
  const adopted = new Set(changed.filter(({ isGranted }) => isGranted).map(({ file }) => file));
  for (const file of own) if (await wasGranted(view, file, earlier.get(file))) adopted.add(file);

  const added = own.length > 0 ? await onlyAddedTo(repository, tip, commit) : new Set();
  const canWait = (file: string) => added.has(file) && !adopted.has(file) && !putBackFor(file);

  return {
    ...common(protection, commit),
    ...(changed.length + reverted.length > 0 && {
      testChanges: { changed: changed.map(({ file, task }) => ({ file, task })), reverted },
    }),
    usesAGrant: touches.some(({ isGranted }) => isGranted),
    isDue: !own.every(canWait),
    ungranted: async () => [
      ...(await protection.changes(
        testsAt,
        commit,
        own.filter((file) => !adopted.has(file)),
      )),
      ...(await protection.changes(
        tip,
        commit,
        own.filter((file) => adopted.has(file)),
      )),
    ],
  };
}

/**
 * All that the team has done to the tests by `teamsTip`, as far as it stands in `commit`. A file that
 * the user has changed since is the user's again.
 */
export async function changedByTeam(
  repository: Repository,
  view: View,
  commit: string,
  teamsTip = commit,
): Promise<ChangedTests> {
  const { testsAt } = the(view, 'merge-queue').context;
  const between = (from: string, to: string) =>
    from === to ? [] : changedFiles(repository, from, to);
  const [protection, teams, users] = await Promise.all([
    protectionOf(repository, view),
    between(testsAt, teamsTip),
    between(teamsTip, commit),
  ]);

  const changers = testChangersOf(view);
  const isUsers = new Set(users);
  const paths: string[] = [];
  for (const file of teams.filter((one) => protection.covers(one) && !isUsers.has(one))) {
    if (!(await wasGranted(view, file, changers.get(file)))) paths.push(file);
  }
  const originals = await protection.changes(testsAt, commit, paths);

  return {
    ...common(protection, commit),
    usesAGrant: false,
    isDue: originals.length > 0,
    ungranted: async () => originals,
  };
}

/** All that the team has done to the tests, held against those that a catch-up brings. */
export async function changedByCatchUp(
  repository: Repository,
  view: View,
  commit: string,
  testsAt: string,
  tasks: string[],
): Promise<ChangedTests> {
  const protection = await protectionOf(repository, view, testsAt);
  const paths = (await changedFiles(repository, testsAt, commit)).filter(protection.covers);
  const differing = await protection.changes(testsAt, commit, paths);

  const earlier = testChangersOf(view);
  const originals: Change[] = [];
  for (const change of differing) {
    const changers = [...(earlier.get(change.path) ?? []), ...tasks];
    if (!(await wasGranted(view, change.path, changers))) originals.push(change);
  }

  const files = new Set(differing.map(({ path }) => path));
  const changed = [...files]
    .filter((file) => tasks.length > 0 || !earlier.has(file))
    .map((file) => ({ file, task: tasks[0] ?? '' }));
  const reverted = [...earlier.keys()].filter((file) => !files.has(file));

  return {
    ...common(protection, commit),
    ...(changed.length + reverted.length > 0 && { testChanges: { changed, reverted } }),
    // The user may have removed tests.
    usesAGrant: true,
    isDue: originals.length > 0,
    ungranted: async () => originals,
  };
}
