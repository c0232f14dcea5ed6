import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { listOf } from '../../../machines/vocabulary/text.ts';
import { UsageError } from '../../errors.ts';
import type { CheckResult } from '../workspace.ts';
import { commitTree, isEmptyCommit, mergeBase, mergeTrees, resolveCommit } from './commits.ts';
import { type Repository, requireCommit } from './repository.ts';
import { git, spawnGit } from './run.ts';

export type LandResult =
  /** `into` is null on a detached HEAD. `check` is the verdict on a merge commit, if it got one. */
  | { kind: 'landed'; commit: string; into: string | null; merged: boolean; check?: CheckResult }
  /** The user's branch already has all that the run made. */
  | { kind: 'nothing' }
  /** The merged commit failed the check, and nothing was changed. */
  | { kind: 'red'; commit: string; check: CheckResult };

const UNFINISHED = [
  'MERGE_HEAD',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'rebase-merge',
  'rebase-apply',
];

/** All that the run changed, as a patch that `git apply` takes for text files. */
export async function diffOf(
  repository: Repository,
  base: string,
  branch: string,
): Promise<string> {
  const tip = await requireCommit(repository, `refs/heads/${branch}`);
  const args = ['-c', 'core.quotePath=false', 'diff-tree', '--patch', '--find-renames', base, tip];
  return (await spawnGit(repository.root, args)).stdout;
}

/**
 * Merges the run's branch into the user's. The merge is made and checked aside, so the user's
 * checkout only ever takes a fast-forward. A refusal is a `UsageError`, and changes nothing.
 */
export async function land(options: {
  repository: Repository;
  branch: string;
  base: string;
  recheck: (commit: string) => Promise<CheckResult | undefined>;
}): Promise<LandResult> {
  const { repository, branch, base, recheck } = options;
  const tip = await requireCommit(repository, `refs/heads/${branch}`);
  const { head, into } = await positionOf(repository);
  const shared = head && (await mergeBase(repository, head, tip));
  if (tip === base || shared === tip) return { kind: 'nothing' };

  await assertNothingUnfinished(repository);
  const hasBase = head && (await mergeBase(repository, head, base)) === base;
  if (!hasBase && !(await isEmptyCommit(repository, base))) {
    throw new UsageError(
      `${into ?? 'HEAD'} lacks ${base.slice(0, 12)}, where the run started, so landing would bring ` +
        `other commits too. Switch back, or run \`git cherry-pick ${base.slice(0, 12)}..${branch}\`.`,
    );
  }

  if (!head || shared === head) {
    await fastForward(repository, tip);
    return { kind: 'landed', commit: tip, into, merged: false };
  }

  const { tree, clean, conflicts } = await mergeTrees(repository, head, tip);
  if (!clean) {
    throw new UsageError(
      `${branch} conflicts with your newer commits in ${listOf(conflicts)}. Nothing was changed. ` +
        `To settle it yourself, run \`git merge ${branch}\`.`,
    );
  }

  const commit = await commitTree(repository, tree, [head, tip], `Merge branch '${branch}'`);
  const check = await recheck(commit);
  if (check && !check.passed) return { kind: 'red', commit, check };

  const now = await positionOf(repository);
  if (now.head !== head || now.into !== into) {
    throw new UsageError('HEAD moved during the check. Nothing was changed: land again.');
  }

  await fastForward(repository, commit);
  return { kind: 'landed', commit, into, merged: true, check };
}

async function positionOf(repository: Repository) {
  const [head, { stdout }] = await Promise.all([
    resolveCommit(repository, 'HEAD'),
    spawnGit(repository.root, ['branch', '--show-current']),
  ]);
  return { head, into: stdout.trim() || null };
}

async function assertNothingUnfinished({ root }: Repository): Promise<void> {
  const gitDir = (await git(root, ['rev-parse', '--git-dir'])).stdout.trimEnd();
  if (UNFINISHED.some((name) => existsSync(resolve(root, gitDir, name)))) {
    throw new UsageError(
      'A merge, rebase, revert or cherry-pick is under way. Finish or abort it, then land again.',
    );
  }
}

/** Git checks every file before it writes one, and refuses if unsaved edits are in the way. */
async function fastForward({ root }: Repository, commit: string): Promise<void> {
  const flags = ['--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
  const args = ['merge', '--quiet', '--no-squash', ...flags, commit];
  const { code, stderr } = await spawnGit(root, args, { accept: 'any' });
  if (code === 0) return;

  const files = [...stderr.matchAll(/^\t(.+)$/gm)].map(([, path = '']) => path);
  throw new UsageError(
    files.length > 0
      ? `Landing would overwrite your unsaved changes to ${listOf(files)}. Nothing was changed. ` +
          'Commit them or move them away, then land again.'
      : `Git could not update your checkout: ${stderr.trim()}`,
  );
}
