import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import { listOf } from '../../../machines/shared/text.ts';
import type { CheckResult } from '../workspace.ts';
import type { User } from './as-user.ts';
import {
  commitTree,
  contains,
  isEmptyCommit,
  mergeBase,
  mergeTrees,
  resolveCommit,
  treeOf,
} from './commits.ts';
import { type History, lackedBy } from './lacking.ts';
import { changedFiles, type Repository, requireCommit } from './repository.ts';
import { git, gitBytes, spawnGit } from './run.ts';
import { commitAsUser } from './squash.ts';
import { asMerge, recordSquash, squashedInto } from './squashed.ts';
import { whileCommitted } from './unsaved.ts';

export interface LandingCheck extends CheckResult {
  /** It fails only in tests that failed on the base, which holds nothing up. */
  isInherited?: true;
  /** The tests that fail here and did not on the base, where the output names them. */
  failing?: string[];
}

export interface Landed {
  kind: 'landed';
  commit: string;
  /** Null on a detached HEAD. */
  into: string | null;
  /** Whether it took a merge commit. */
  merged: boolean;
  /** The commit's verdict, if it needed one. */
  check?: LandingCheck;
  /** Of a squash: the files that a hook changed after the check. */
  rewritten?: string[];
}

export type LandResult =
  | Landed
  /** The user's branch already has all that the run made. */
  | { kind: 'nothing' }
  /** The commit failed the check, and nothing was changed. */
  | { kind: 'red'; commit: string; check: LandingCheck }
  /** Git would not commit the squash, as when a hook or signing fails, and nothing was changed. */
  | { kind: 'refused'; output: string };

const UNFINISHED = [
  'MERGE_HEAD',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'rebase-merge',
  'rebase-apply',
];

/** All that the run changed, as a patch that `git apply` takes. */
export async function diffOf(
  repository: Repository,
  base: string,
  branch: string,
  { stat = false } = {},
): Promise<Buffer> {
  const tip = await requireCommit(repository, `refs/heads/${branch}`);
  const flags = ['--find-renames', ...(stat ? ['--stat'] : ['--patch', '--binary'])];
  const args = ['diff-tree', ...flags, '--end-of-options', base, tip, '--'];
  return gitBytes(repository.root, ['-c', 'core.quotePath=false', ...args]);
}

/**
 * Merges the run's branch into the user's. The merge is made and checked aside, so the user's
 * checkout only ever takes a fast-forward. A refusal is a `UsageError`, and changes nothing.
 */
export async function land(options: {
  repository: Repository;
  branch: string;
  /** The user's last commit when the run began, or last caught up. */
  base: string;
  history?: History;
  /** The commit on the run's branch that holds the user's unsaved edits of that time. */
  unsaved?: string | null;
  /** Gives no verdict where none is needed. */
  recheck: (commit: string) => Promise<LandingCheck | undefined>;
  /** Lands as one commit of the user's. `message` is told the commit that has all they have. */
  squash?: { user: User; message: (since: string) => Promise<string> };
}): Promise<LandResult> {
  const { repository, branch, base, unsaved, recheck, squash } = options;
  const tip = await requireCommit(repository, `refs/heads/${branch}`);
  const { head, into } = await positionOf(repository);
  if (head && (await contains(repository, head, tip))) return { kind: 'nothing' };

  const { history = { origin: base, commits: [] } } = options;
  const hasBase =
    (head && (await contains(repository, head, base))) || (await isEmptyCommit(repository, base));
  const lacked = hasBase ? undefined : await lackedBy(repository, head, { base, tip, history });
  if (tip === (unsaved ?? base) && !lacked?.earlierWork) return { kind: 'nothing' };

  await assertNothingUnfinished(repository);
  if (lacked && (lacked.otherCommits || !lacked.earlierWork)) {
    const [start, place] = [base.slice(0, 12), into ?? 'HEAD'];
    throw new UsageError(
      lacked.earlierWork
        ? `${place} lacks the run's work, but the run has caught up with ${start}, so landing would bring ` +
            `other commits too. Switch to the branch that has it, or take them all with \`git merge ${branch}\`.`
        : `${place} lacks ${start}, where the run started, so landing would bring ` +
            `other commits too. Switch back, or run \`git cherry-pick ${start}..${branch}\`.`,
      { code: 'GIT_STATE' },
    );
  }

  const work = { branch, tip, base: unsaved ?? base };
  const squashed = head && (await squashedInto(repository, head, work));
  const ours = head && squashed ? await asMerge(repository, head, squashed) : head;
  // The edits go in first, so that having committed them since is no conflict with the team's work.
  const withEdits = unsaved ? await join(repository, ours, unsaved, branch) : ours;
  const commit = await join(repository, withEdits, tip, branch);
  if (head && (await treeOf(repository, head)) === (await treeOf(repository, commit))) {
    return { kind: 'nothing' };
  }

  const check = await recheck(commit);
  if (check && !check.passed && !check.isInherited) return { kind: 'red', commit, check };

  const now = await positionOf(repository);
  if (now.head !== head || now.into !== into) {
    throw new UsageError('HEAD moved during the check. Nothing was changed: land again.', {
      code: 'GIT_STATE',
    });
  }

  const forward = () => fastForward(repository, commit);
  const checkOut = () =>
    forward().catch(async (refusal) => {
      // Git takes the included edits for ones that it would overwrite, until they are committed.
      const paths = withEdits ? await changedFiles(repository, head ?? base, withEdits) : [];
      if (!withEdits || paths.length === 0) throw refusal;

      await whileCommitted(repository, { head, commit: withEdits, paths }, forward);
    });

  if (!squash) {
    await checkOut();
    return { kind: 'landed', commit, into, merged: commit !== tip, check };
  }

  const message = await squash.message(withEdits ?? base);
  const made = await commitAsUser(repository, squash.user, { head, commit, message }, checkOut);
  if (made.kind === 'refused') return made;

  await recordSquash(repository, branch, { commit: made.commit, tip });
  return { ...made, kind: 'landed', into, merged: false, check };
}

/** A commit that has both, which is one of them where that will do. */
async function join(
  repository: Repository,
  ours: string | null,
  theirs: string,
  branch: string,
): Promise<string> {
  const shared = ours && (await mergeBase(repository, ours, theirs));
  if (!ours || shared === ours) return theirs;
  if (shared === theirs) return ours;

  const { tree, clean, conflicts } = await mergeTrees(repository, ours, theirs);
  if (clean) return commitTree(repository, tree, [ours, theirs], `Merge branch '${branch}'`);

  throw new UsageError(
    `${branch} conflicts with your newer commits in ${listOf(conflicts)}. Nothing was changed. ` +
      `\`partitur continue --run ${basename(branch)}\` has the team settle it. ` +
      `To do that yourself, run \`git merge ${branch}\`.`,
    { code: 'CONFLICT' },
  );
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
      { code: 'GIT_STATE' },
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
    { code: 'GIT_STATE' },
  );
}
