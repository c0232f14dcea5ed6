import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import { Branch } from '../../workspace/git/branch.ts';
import { branchName, branchRef, runRef, updateRefs } from '../../workspace/git/refs.ts';
import { type Publisher, sharedRef } from './publisher.ts';
import type { Remote } from './remote.ts';

/**
 * Brings a run's branch up to date in this clone, and says whether the remote has its ref. A run
 * that began in format 1 has a real branch there until its next merge.
 */
export async function fetchBranch(remote: Remote, run: string): Promise<boolean> {
  const fetch = (ref: string) => remote.fetch(ref, { into: branchRef(run), force: false });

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
export class SharedBranch extends Branch {
  readonly #remote: Remote;
  readonly #run: string;
  readonly #publisher: Publisher;
  #isOnRemote = false;

  constructor(remote: Remote, run: string, publisher: Publisher) {
    super(remote.repository, run);
    this.#remote = remote;
    this.#run = run;
    this.#publisher = publisher;
  }

  /** Gives this clone the refs that `create` made in the first. Earlier owners must be shut out. */
  async catchUp(base: string | undefined): Promise<void> {
    this.#isOnRemote = await fetchBranch(this.#remote, this.#run);

    if (base && this.#isOnRemote) {
      await updateRefs(this.repository, [{ ref: runRef(this.#run, 'base'), to: base }]);
    }
  }

  /** Lets the next owner fetch a commit. */
  publish(commit: string): Promise<void> {
    return this.#publisher.publish(commit);
  }

  override async create(base: string): Promise<void> {
    await this.#move('', base);
    await super.create(base);
  }

  /** The journal is about to name the candidate, so the next owner must be able to get it. */
  override async merge(...work: Parameters<Branch['merge']>) {
    const result = await super.merge(...work);
    await this.publish(result.candidate);
    return result;
  }

  override async isPushed(): Promise<boolean> {
    return true;
  }

  override async hold(commits: string[]): Promise<void> {
    await super.hold(commits);
    for (const commit of commits) await this.publish(commit);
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

  async #move(from: string, to: string): Promise<void> {
    await this.#publisher.move({ ref: sharedRef(this.#run), to, from });
    this.#isOnRemote = true;
  }
}
