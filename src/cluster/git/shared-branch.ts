import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import type { Branch } from '../../workspace/git/branch.ts';
import { resolveCommit } from '../../workspace/git/commits.ts';
import { branchName, branchRef, runRef } from '../../workspace/git/refs.ts';
import { PooledBranch } from './pooled-branch.ts';
import { type Publisher, sharedRef, startRef } from './publisher.ts';
import type { Push, Remote } from './remote.ts';

/**
 * Gives this clone a run's branch and base, and says whether the remote has the branch's ref. A run
 * that began in format 1 has a real branch there until its next merge.
 */
export async function fetchBranch(remote: Remote, run: string): Promise<boolean> {
  const fetch = (ref: string) => remote.fetch(ref, { into: branchRef(run), force: false });

  const base = runRef(run, 'base');
  if (!(await resolveCommit(remote.repository, base))) {
    await remote.fetch(startRef(run), { into: base });
  }

  try {
    if (await fetch(sharedRef(run))) return true;
    await fetch(branchRef(run));
    return false;
  } catch (error) {
    throw new BlockedError(
      `${branchName(run)} cannot be brought up to date in this clone. Switch away from it, and move any commits of your own to another branch.\n${messageOf(error)}`,
      { code: 'GIT_STATE' },
    );
  }
}

/** The branch of a run that another host may take over: on the remote first, then in this clone. */
export class SharedBranch extends PooledBranch {
  readonly #remote: Remote;
  readonly #run: string;
  #isOnRemote = false;

  constructor(remote: Remote, run: string, publisher: Publisher) {
    super(remote.repository, run, publisher);
    this.#remote = remote;
    this.#run = run;
  }

  /** Gives this clone the refs that `create` made in the first. Earlier owners must be shut out. */
  async fetch(): Promise<void> {
    this.#isOnRemote = await fetchBranch(this.#remote, this.#run);
  }

  override async create(base: string): Promise<void> {
    await this.#move('', base, { ref: startRef(this.#run) });
    await super.create(base);
  }

  /** The journal is about to name the candidate, so the next owner must be able to get it. */
  override async merge(...work: Parameters<Branch['merge']>) {
    const result = await super.merge(...work);
    await this.publisher.publish(result.candidate);
    return result;
  }

  override async isPushed(): Promise<boolean> {
    return true;
  }

  override async hold(commits: string[]): Promise<void> {
    await super.hold(commits);
    for (const commit of commits) await this.publisher.publish(commit);
  }

  override async land(old: string, next: string): Promise<void> {
    await this.#move(this.#isOnRemote ? old : '', next).catch((error) => {
      if (!messageOf(error).includes('(stale info)')) throw error;

      const ref = sharedRef(this.#run);
      throw new BlockedError(
        `Outside the run, ${ref} was moved or deleted on the remote. Keep that work on another branch, put it back with \`git push --force REMOTE ${old}:${ref}\`, and resume.`,
        { code: 'GIT_STATE' },
      );
    });
    await super.land(old, next);
  }

  async #move(from: string, to: string, ...others: Omit<Push, 'to'>[]): Promise<void> {
    await this.publisher.move(to, [{ ref: sharedRef(this.#run), from }, ...others]);
    this.#isOnRemote = true;
  }
}
