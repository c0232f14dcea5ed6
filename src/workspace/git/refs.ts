import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../store/disk.ts';
import type { Lease } from '../workspace.ts';
import type { Repository } from './repository.ts';
import { spawnGit } from './run.ts';

export interface RefUpdate {
  ref: string;
  to: string;
  /** The update fails unless the ref is here. All zeros means that it must not exist. */
  from?: string;
}

export const branchName = (run: string) => `partitur/${run}`;
export const branchRef = (run: string) => `refs/heads/${branchName(run)}`;
export const runRef = (run: string, name: string) => `refs/partitur/${run}/${name}`;

/** Where an attempt's work is saved. */
export function leaseRef(run: string, { task, attempt }: Lease): string {
  const safe = task.replace(
    /[^\w-]/gu,
    (character) => `%${Buffer.from(character).toString('hex')}`,
  );
  return runRef(run, `tasks/${safe}/${attempt}`);
}

/** Moves refs of the run, all or none. */
export async function updateRefs(repository: Repository, updates: RefUpdate[]): Promise<void> {
  // One process owns a run, so a lock on one of its refs was left by a crash.
  for (const { ref } of updates)
    unlessMissing(() => unlinkSync(join(repository.commonDir, `${ref}.lock`)));

  const lines = updates.map(({ ref, to, from }) => `update ${ref} ${to}${from ? ` ${from}` : ''}`);
  // Without its last line, as when this process dies, git drops the transaction.
  const input = ['start', ...lines, 'commit', ''].join('\n');
  await spawnGit(repository.root, ['update-ref', '--no-deref', '--stdin'], { input });
}

/** Where a branch points, and the worktree that has it checked out, if any. */
export async function inspectBranch(
  repository: Repository,
  ref: string,
): Promise<{ commit: string | null; checkedOutAt: string | null }> {
  const args = ['for-each-ref', '--format=%(objectname)%00%(worktreepath)%00', ref];
  const [commit, path] = (await spawnGit(repository.root, args)).stdout.split('\0');
  return { commit: commit || null, checkedOutAt: path || null };
}

export const shortName = (ref: string) => ref.replace(/^refs\/(heads|remotes)\//, '');

/** The ref of the branch that is checked out, or null on a detached HEAD. */
export async function currentBranch({ root }: Repository): Promise<string | null> {
  const { stdout } = await spawnGit(root, ['symbolic-ref', '--quiet', 'HEAD'], { accept: [0, 1] });
  return stdout.trim() || null;
}

/** The ref of the branch that a revision names, or null if it is a tag or a commit. */
export async function refNamed({ root }: Repository, revision: string): Promise<string | null> {
  const flags = ['--verify', '--quiet', '--symbolic-full-name', '--end-of-options'];
  const { stdout } = await spawnGit(root, ['rev-parse', ...flags, revision], { accept: 'any' });
  return stdout.match(/^(HEAD|refs\/(heads|remotes)\/.+)$/m)?.[0] ?? null;
}
