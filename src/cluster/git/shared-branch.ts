import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import { Branch } from '../../workspace/git/branch.ts';
import { branchName, branchRef, runRef } from '../../workspace/git/refs.ts';
import { Fence, fenceRef } from './fence.ts';
import type { Remote } from './remote.ts';

/** The fence of the run's owner. It carries every commit that another host may need. */
export const OWNER = 'owner';

/** The runs that have ever had an owner on this remote. */
export async function runsOn(remote: Remote): Promise<string[]> {
  const refs = await remote.list(fenceRef('*', OWNER));
  return refs.flatMap((ref) => ref.split('/')[2] ?? []);
}

/** Brings a run's branch and saved work into this clone. Only its owner may. */
export async function fetchRun(remote: Remote, run: string): Promise<void> {
  await remote.fetch(runRef(run, '*'));
  await fetchBranch(remote, run);
}

export async function fetchBranch(remote: Remote, run: string): Promise<void> {
  await remote.fetch(branchRef(run), { force: false }).catch((error) => {
    throw new BlockedError(
      `${branchName(run)} cannot be brought up to date in this clone. Switch away from it, and move any commits of your own to another branch.\n${messageOf(error)}`,
      { code: 'GIT_STATE' },
    );
  });
}

/** The run's branch, on the remote first and then in this clone. Only the latest owner moves it. */
export class SharedBranch extends Branch {
  readonly #remote: Remote;
  readonly #run: string;
  readonly #fence: Fence;
  readonly #published = new Map<string, Promise<void>>();
  #epoch = 0;

  constructor(remote: Remote, run: string) {
    super(remote.repository, run);
    this.#remote = remote;
    this.#run = run;
    this.#fence = new Fence(remote, run, OWNER);
  }

  /**
   * Shuts out earlier owners, then fetches what they left, and returns this owner's epoch. That is
   * the journal's, if hosts share one. Otherwise a lock on this host has already ordered them.
   */
  async takeOver(journalEpoch: number | undefined): Promise<number> {
    const earlier = await this.#fence.read();
    this.#epoch = journalEpoch ?? (earlier?.term[0] ?? 0) + 1;

    await this.#fence.push(this.#claim);
    if (earlier) await fetchRun(this.#remote, this.#run);
    return this.#epoch;
  }

  /** Lets other hosts fetch a commit. */
  publish(commit: string): Promise<void> {
    const pushed =
      this.#published.get(commit) ??
      this.#fence.push(this.#claim, [], [commit]).catch((error) => {
        this.#published.delete(commit);
        throw error;
      });

    this.#published.set(commit, pushed);
    return pushed;
  }

  override async create(base: string): Promise<void> {
    await this.#fence.push(this.#claim, [
      { ref: runRef(this.#run, 'base'), to: base },
      { ref: branchRef(this.#run), to: base, from: '' },
    ]);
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
    const push = { ref: branchRef(this.#run), to: next, from: old };

    await this.#fence.push(this.#claim, [push]).catch((error) => {
      if (!messageOf(error).includes('(stale info)')) throw error;

      throw new BlockedError(
        `Outside the run, ${this.name} was moved or deleted on the remote. Keep that work on another branch, put it back with \`git push --force REMOTE ${old}:${push.ref}\`, and resume.`,
        { code: 'GIT_STATE' },
      );
    });
    await super.land(old, next);
  }

  get #claim() {
    return { term: [this.#epoch, 0] satisfies [number, number], holder: null };
  }
}
