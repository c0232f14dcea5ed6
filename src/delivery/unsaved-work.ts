import type { Status } from '../views/status.ts';
import { mergeBase, mergeTrees, resolveCommit, treeOf } from '../workspace/git/commits.ts';
import { branchName, branchRef, leaseRef, runRef } from '../workspace/git/refs.ts';
import type { Repository } from '../workspace/git/repository.ts';
import { spawnGit } from '../workspace/git/run.ts';
import { squashedInto } from '../workspace/git/squashed.ts';
import { refsUnder } from '../workspace/run-removal.ts';

interface RunRefs {
  id: string;
  repository: Repository;
  /** Undefined if the journal cannot be read. Every attempt at a task counts then. */
  status: Status | undefined;
  /** The remote's branch of this name goes with the run, so it saves nothing. */
  ownsRemoteBranch: boolean;
}

/** A completed task's work is on the branch, and has replaced its earlier attempts. */
function supersededRefs(id: string, status: Status | undefined): Set<string> {
  const completed = status?.tasks.filter(({ state }) => state === 'completed') ?? [];

  return new Set(
    completed.flatMap(({ id: task, attempts }) =>
      Array.from({ length: attempts }, (_, n) => leaseRef(id, { slot: 0, task, attempt: n + 1 })),
    ),
  );
}

/** Another run's branch does not count as a safe place, since it may be the next to go. */
async function isInHistory(
  { id, repository, ownsRemoteBranch }: RunRefs,
  commit: string,
  from: string[],
) {
  const kept = [
    ...[`--exclude=${branchName('*')}`, '--branches', '--tags'],
    ...(ownsRemoteBranch ? [`--exclude=*/${branchName(id)}`] : []),
    '--remotes',
  ];
  const args = ['rev-list', '--ignore-missing', '-1', commit, '--not', ...from, ...kept];
  return (await spawnGit(repository.root, args)).stdout === '';
}

/** As after a squash: merging the commit would change none of the user's files, now or earlier. */
async function addsNothing(run: RunRefs, tip: string): Promise<boolean> {
  const { repository } = run;
  const { head } = repository;
  // A detached HEAD keeps nothing, and may be at that very commit.
  if (!head || !(await isInHistory(run, head, []))) return false;

  const { tree, clean } = await mergeTrees(repository, head, tip);
  if (clean && tree === (await treeOf(repository, head))) return true;

  const base = await mergeBase(repository, head, tip);
  return (
    base !== null &&
    (await squashedInto(repository, head, { tip, base, branch: branchName(run.id) })) === tip
  );
}

/** The commits that only this run's refs hold in this clone, each described for a person. */
export async function unsavedCommits(run: RunRefs): Promise<string[]> {
  const { id, repository, status } = run;
  const isSaved = async (commit: string, from: string[]) =>
    (await isInHistory(run, commit, from)) || addsNothing(run, commit);

  const unsaved: string[] = [];
  const tip = await resolveCommit(repository, branchRef(id));
  // The first base: after a catch-up, the present one may hold work that was landed.
  if (tip && !(await isSaved(tip, [runRef(id, 'base')]))) {
    unsaved.push(`the commits on ${branchName(id)}, which \`partitur land ${id}\` would merge`);
  }

  const superseded = supersededRefs(id, status);
  for (const { ref, commit } of await refsUnder(repository, runRef(id, 'tasks/'))) {
    if (superseded.has(ref)) continue;

    const isEmpty = (await treeOf(repository, commit)) === (await treeOf(repository, `${commit}^`));
    if (!isEmpty && !(await isSaved(commit, []))) unsaved.push(`the unfinished work in ${ref}`);
  }
  return unsaved;
}
