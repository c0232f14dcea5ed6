import { testsChangedOf } from '../../../machines/merge-queue/select.ts';
import { listed } from '../../../machines/shared/addresses.ts';
import { all, noteOf, settingsOf, the } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { TestChanges } from '../../../machines/shared/work.ts';
import type { Change } from '../../workspace/git/changes.ts';
import { filesByTask, onlyAddedTo } from '../../workspace/git/compare.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { matcherOf } from '../../workspace/protection/patterns.ts';
import { type Protection, protectionAt } from '../../workspace/protection/protection.ts';
import { putBackFor } from '../../workspace/protection/shared-files.ts';

/** What the team has done to the user's tests, as of one commit. */
export interface ChangedTests {
  /** What the batch adds to the run's list. Absent if it touches no protected file. */
  testChanges?: TestChanges;
  usesAGrant: boolean;
  /** Whether the user's tests must run now. Lines that are only added can wait for the final verdict. */
  isDue: boolean;
  /** The changed files that no grant covers: to name, and to put back. */
  ungranted(): Promise<{ files: string[]; originals: Change[] }>;
  newTests(): Promise<Change[]>;
}

const protections = new WeakMap<Repository, { key: string; protection: Protection }>();

async function protectionOf(repository: Repository, view: View): Promise<Protection> {
  const { testsAt } = the(view, 'merge-queue').context;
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

/** `tasks` is the batch that `commit` adds to the tip, or null for a commit that adds none. */
export async function changedTestsAt(
  repository: Repository,
  view: View,
  commit: string,
  tasks: string[] | null,
): Promise<ChangedTests> {
  const { tip, testsAt } = the(view, 'merge-queue').context;
  const [protection, byTask] = await Promise.all([
    protectionOf(repository, view),
    tasks ? filesByTask(repository, tip, commit) : new Map<string, string[]>(),
  ]);

  const withoutAGrant = new Set<string>();
  let usesAGrant = false;
  for (const [task, files] of byTask) {
    const isGranted = await grantedTo(view, [task]);
    usesAGrant ||= files.some(isGranted);
    for (const file of files) if (!isGranted(file)) withoutAGrant.add(file);
  }

  const pathsSince = async (from: string, paths: string[]) =>
    (await protection.changes(from, commit, paths)).map(({ path }) => path);

  const earlier = testsChangedOf(view);
  const touched = [...byTask.values()].flat().filter(protection.covers);
  const differing = await pathsSince(testsAt, touched);
  // A change to package.json that leaves its scripts as the tip has them is nobody's change of a test.
  const changed = earlier.length > 0 ? await pathsSince(tip, differing) : differing;
  const reverted = earlier.filter((file) => touched.includes(file) && !differing.includes(file));
  const own = changed.filter((file) => withoutAGrant.has(file));

  const isExempt = () => {
    const completed = all(view, 'task', listed.tasksIn('completed')).map(
      ({ context }) => context.id,
    );
    return grantedTo(view, [...completed, ...(tasks ?? [])]);
  };

  async function canWait(): Promise<boolean> {
    const [added, exempt] = await Promise.all([onlyAddedTo(repository, tip, commit), isExempt()]);
    return own.every((file) => added.has(file) && !exempt(file) && !putBackFor(file));
  }

  return {
    ...(changed.length + reverted.length > 0 && { testChanges: { changed, reverted } }),
    usesAGrant,
    isDue: tasks === null ? earlier.length > 0 : own.length > 0 && !(await canWait()),
    newTests: () => protection.newTests(commit),

    async ungranted() {
      const exempt = await isExempt();
      const originals = [
        ...(await protection.changes(
          testsAt,
          commit,
          [...earlier, ...changed].filter((file) => !exempt(file)),
        )),
        // What another task was allowed to make of a file is now the user's version of it.
        ...(await protection.changes(tip, commit, own.filter(exempt))),
      ];
      return { files: own.length > 0 ? own : originals.map(({ path }) => path), originals };
    },
  };
}
