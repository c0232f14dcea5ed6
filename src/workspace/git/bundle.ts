import { resolve } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import { commitTree, emptyTree, isEmptyCommit, mergeBase } from './commits.ts';
import {
  branchName,
  branchRef,
  inspectBranch,
  type RefUpdate,
  runRef,
  updateRefs,
} from './refs.ts';
import type { Repository } from './repository.ts';
import { git, spawnGit } from './run.ts';

/**
 * Writes the run's commits since `origin`, the user's last commit, to one git bundle.
 *
 * Git leaves out a ref that points at the base, and refuses a bundle with no commit. So the bundle
 * has a single head, whose parents are the run's refs and whose message lists them.
 */
export async function bundleRun(
  repository: Repository,
  run: string,
  file: string,
  origin: string,
): Promise<void> {
  const listing = [
    'for-each-ref',
    '--format=%(objectname) %(refname)',
    branchRef(run),
    runRef(run, ''),
  ];
  const { stdout: manifest } = await git(repository.root, listing);

  const parents = [...new Set(refsIn(manifest).map(({ to }) => to))];
  const head = await commitTree(repository, await emptyTree(repository), parents, manifest);
  const ref = headRef(run);

  // The stand-in base of a repository with no commits exists nowhere else, so it travels too.
  const omitted = (await isEmptyCommit(repository, origin)) ? [] : [`^${origin}`];
  await updateRefs(repository, [{ ref, to: head }]);
  try {
    await spawnGit(repository.root, [
      'bundle',
      'create',
      '--quiet',
      resolve(file),
      ref,
      ...omitted,
    ]);
  } finally {
    await spawnGit(repository.root, ['update-ref', '-d', ref]);
  }
}

/** Brings the run's branch and saved work into a clone that has its base. Safe to repeat. */
export async function unbundleRun(
  repository: Repository,
  run: string,
  file: string,
): Promise<void> {
  const args = ['bundle', 'unbundle', resolve(file), headRef(run)];
  const { code, stdout, stderr } = await spawnGit(repository.root, args, { accept: 'any' });

  const missing = stderr.match(/prerequisite commits:\s+error: (\w+)/)?.[1];
  if (missing) {
    throw new UsageError(
      `This clone lacks the commit that run ${run} started from. ` +
        `Run \`git fetch origin ${missing}\`, then try again.`,
      { code: 'GIT_STATE' },
    );
  }

  const head = refsIn(stdout)[0]?.to;
  if (code !== 0 || !head) {
    throw new UsageError(`${file} does not hold the commits of run ${run}. Export the run again.`, {
      code: 'DAMAGED',
    });
  }

  // The file comes from outside, and may move no ref but the run's own.
  const { stdout: manifest } = await git(repository.root, ['cat-file', 'commit', head]);
  const updates = refsIn(manifest).filter(
    ({ ref }) => ref === branchRef(run) || ref.startsWith(runRef(run, '')),
  );

  const tip = updates.find(({ ref }) => ref === branchRef(run))?.to;
  if (tip) await assertCanAdvance(repository, run, tip);
  await updateRefs(repository, updates);
}

async function assertCanAdvance(repository: Repository, run: string, tip: string): Promise<void> {
  const { commit, checkedOutAt } = await inspectBranch(repository, branchRef(run));
  if (!commit || commit === tip) return;

  const name = branchName(run);
  if (checkedOutAt) {
    throw new UsageError(
      `${name} is checked out in ${checkedOutAt}. Switch away, then try again.`,
      { code: 'GIT_STATE' },
    );
  }
  if ((await mergeBase(repository, commit, tip)) !== commit) {
    throw new UsageError(
      `${name} has commits here that the export lacks. Rename it, then try again.`,
      { code: 'DIVERGED' },
    );
  }
}

function headRef(run: string): string {
  return `refs/partitur-export/${run}`;
}

function refsIn(text: string): RefUpdate[] {
  return [...text.matchAll(/^([0-9a-f]{40,64}) (refs\/[\w%./-]+)$/gm)]
    .map(([, to = '', ref = '']) => ({ ref, to }))
    .filter(({ ref }) => !ref.includes('..'));
}
