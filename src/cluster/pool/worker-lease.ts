import { resolveCommit } from '../../workspace/git/commits.ts';
import { leaseRef } from '../../workspace/git/refs.ts';
import type { Lease } from '../../workspace/workspace.ts';
import { type Claim, Fence } from '../git/fence.ts';
import type { Remote } from '../git/remote.ts';
import { ReplacedError } from '../replaced.ts';

export const slotFence = (remote: Remote, run: string, slot: number) =>
  new Fence(remote, run, `slot-${slot}`);

/** One worker's hold on one slot, for one term: the right to work there and to save that work. */
export class WorkerLease {
  readonly claim: Claim;
  readonly #remote: Remote;
  readonly #run: string;
  readonly #fence: Fence;
  readonly #ending = new AbortController();
  readonly #jobs = new Set<Promise<unknown>>();
  #begun: Promise<void> | undefined;
  #lastSaved: { ref: string; commit: string } | undefined;

  constructor(remote: Remote, run: string, slot: number, claim: Claim) {
    this.claim = claim;
    this.#remote = remote;
    this.#run = run;
    this.#fence = slotFence(remote, run, slot);
  }

  /**
   * Runs a job, once `prepare` has made the slot this term's. It is told whether somebody else has
   * held the slot since this worker last did.
   */
  run<Result>(
    prepare: (wasElsewhere: boolean) => Promise<void>,
    job: (ending: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    this.#begun ??= this.#begin(prepare).catch((error) => {
      this.#begun = undefined;
      throw error;
    });

    const running = this.#begun
      .then(() => job(this.#ending.signal))
      .finally(() => this.#jobs.delete(running));
    this.#jobs.add(running);
    return running;
  }

  /** Pushes what the workspace last saved of a lease. */
  async save(lease: Lease): Promise<void> {
    const ref = leaseRef(this.#run, lease);
    const commit = await resolveCommit(this.#remote.repository, ref);
    if (!commit || (this.hasSaved(lease) && commit === this.#lastSaved?.commit)) return;

    await this.#fence.push(this.claim, [{ ref, to: commit, from: 'anywhere' }]);
    this.#lastSaved = { ref, commit };
  }

  hasSaved(lease: Lease): boolean {
    return this.#lastSaved?.ref === leaseRef(this.#run, lease);
  }

  /** Stops the jobs of this term, and waits for them. */
  async end(): Promise<void> {
    this.#ending.abort(new ReplacedError());
    await Promise.allSettled(this.#jobs);
  }

  async #begin(prepare: (wasElsewhere: boolean) => Promise<void>): Promise<void> {
    const last = await this.#fence.read();
    await prepare(last?.holder !== this.claim.holder);
    await this.#fence.push(this.claim);
  }
}
