import { Mutex } from 'async-mutex';
import { Checkout, type CheckoutContext } from './checkout.ts';
import { resolveCommit } from './git/commits.ts';
import { isDependencyFile } from './git/lockfiles.ts';
import { leaseRef } from './git/refs.ts';
import { BrokenWorktreeError } from './git/worktree-git.ts';
import { LeasedCheckout } from './leased-checkout.ts';
import { blockedBy, verdictOnSetup } from './set-up-failure.ts';
import type { Lease, Setup, Submission } from './workspace.ts';

/** One teammate's directory: orders what happens there, and shuts out leases that have ended. */
export class Slot {
  readonly #context: CheckoutContext;
  readonly #run: string;
  readonly #checkout: Checkout;
  readonly #work: LeasedCheckout;
  readonly #queue = new Mutex();
  readonly #tools = new Set<Promise<unknown>>();
  /** Aborted to stop all that one lease has running or waiting. */
  readonly #fences = new Map<string, AbortController>();
  #warming: AbortController | undefined;
  /** What the last commit changed, until a tool or a merge may have changed more. */
  #committed: string[] | null = null;

  constructor(context: CheckoutContext, run: string, slot: number) {
    this.#context = context;
    this.#run = run;
    this.#checkout = new Checkout(context, slot);
    this.#work = new LeasedCheckout(context, run, this.#checkout);
  }

  async warm(tip: string, setup: Setup | null, signal: AbortSignal): Promise<void> {
    if (this.#queue.isLocked() || this.#work.holder) return;

    this.#warming = new AbortController();
    const stop = AbortSignal.any([signal, this.#warming.signal]);

    await this.#exclusively(() => this.#checkout.prepare(tip, 'keep', setup, stop));
  }

  open(lease: Lease, tip: string, setup: Setup | null, signal: AbortSignal): Promise<void> {
    const fenced = this.#fenced(lease, signal);
    const { holder } = this.#work;
    if (holder && !this.#work.isHeldBy(lease)) this.#fence(holder);

    return this.#exclusively(async () => {
      fenced.throwIfAborted();
      if (!this.#problemFor(lease)) return;

      await this.#endLease();

      const result = await this.#checkout.prepare(tip, 'keep', setup, fenced);
      if (result && setup) {
        const failed = { checkout: this.#checkout, commit: tip, setup, result };
        throw blockedBy(await verdictOnSetup(this.#context, failed, fenced));
      }
      this.#work.begin(lease, tip, { rebuilt: false });
    });
  }

  /** Rebuilds a lease whose worktree is gone from what it last saved, or else from `tip`. */
  restore(lease: Lease, tip: string, setup: Setup | null, signal: AbortSignal) {
    const fenced = this.#fenced(lease, signal);

    return this.#exclusively(async () => {
      if (!this.#problemFor(lease)) {
        await this.#stopCommands();
        await this.#checkout.git.close();
        if (setup && (await this.#checkout.hasForeignInstall(setup))) {
          await this.#whileSaved(() => this.#checkout.setUp(setup, fenced));
        }
        return { rebuilt: this.#work.wasRebuilt };
      }

      await this.#endLease();
      const saved = await this.#work.findSaved(lease);

      // A failed set-up is not fatal: the unfinished work may be what breaks it.
      if (saved) {
        await this.#checkout.reset(saved.base, 'keep');
        await this.#work.restore(lease, saved, () => this.#checkout.setUp(setup, fenced));
      } else {
        await this.#checkout.prepare(tip, 'keep', setup, fenced);
        this.#work.begin(lease, tip, { rebuilt: true });
      }
      return { rebuilt: true };
    });
  }

  /** Tools overlap each other, but wait for the operations that were asked for before them. */
  async use<Result>(
    lease: Lease,
    signal: AbortSignal,
    tool: (checkout: Checkout, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const fenced = this.#fenced(lease, signal);

    const { running } = await this.#queue.runExclusive(() => {
      const problem = this.#problemFor(lease);
      if (problem) throw new Error(problem);
      if (fenced.aborted) throw new Error('The call was interrupted before it began.');

      this.#committed = null;
      this.#work.markUsed();
      const running = tool(this.#checkout, fenced).finally(() => this.#tools.delete(running));
      this.#tools.add(running);
      return { running };
    });
    return running;
  }

  commit(lease: Lease, message: string): Promise<Submission> {
    return this.#exclusively(async () => {
      if (this.#work.isHeldBy(lease)) await this.#stopCommands();

      const reason = this.#problemFor(lease);
      if (reason) return { kind: 'lost', reason };

      const submission = await this.#work.commit(message);
      this.#committed = submission.kind === 'committed' ? submission.files : null;
      return submission;
    });
  }

  sync(lease: Lease, tip: string, setup: Setup | null, signal: AbortSignal): Promise<string[]> {
    const fenced = this.#fenced(lease, signal);

    return this.#exclusively(async () => {
      // There is nothing to merge into. The lease's next tool call or commit says why.
      if (this.#problemFor(lease)) return [];

      await this.#stopCommands();
      this.#committed = null;
      return this.#work.merge(tip, setup, fenced);
    });
  }

  snapshot(lease: Lease): Promise<string | null> {
    return this.#exclusively(async () => {
      if (!this.#problemFor(lease)) await this.#whileSaved(async () => {});
      return this.#savedRef(lease);
    });
  }

  close(lease: Lease): Promise<string | null> {
    this.#fence(lease);
    // The lease may be waiting to open behind a long install, and must not wait that out to close.
    this.#warming?.abort();

    return this.#exclusively(async () => {
      const hasWork = this.#work.isHeldBy(lease) && (await this.#endLease());
      return hasWork ? leaseRef(this.#run, lease) : this.#savedRef(lease);
    });
  }

  /** Stops all that runs here and waits for it. Leases stay open for the next process. */
  async halt(): Promise<void> {
    for (const fence of this.#fences.values()) fence.abort();
    await this.#exclusively(() => Promise.allSettled(this.#tools));
  }

  /** All but a tool may change any file. */
  #exclusively<Result>(operation: () => Promise<Result>): Promise<Result> {
    return this.#queue.runExclusive(() =>
      operation().finally(() => this.#checkout.listings.clear()),
    );
  }

  /** Ends the present lease, if any, and says whether it had work to save. */
  async #endLease(): Promise<boolean> {
    if (!this.#work.holder) return false;

    await this.#stopCommands();
    const { worktree } = this.#checkout;
    let files: string[] = [];

    try {
      if (worktree.isRegistered) files = this.#committed ?? (await this.#work.saveProgress());
      // The lease may have installed from a lockfile that never lands.
      if (files.some(isDependencyFile)) worktree.installed = null;
    } catch (error) {
      if (!(error instanceof BrokenWorktreeError)) throw error;
      // What git cannot save must not be reset.
      worktree.setAside();
    }

    this.#committed = null;
    this.#work.end();
    return files.length > 0;
  }

  /** Saving stages everything, after which the agent's `git diff` would show nothing. */
  async #whileSaved(work: () => Promise<unknown>): Promise<void> {
    await this.#work.saveProgress();
    await work();
    await this.#checkout.worktree.run([['read-tree', '--reset', 'HEAD']]);
  }

  async #stopCommands(): Promise<void> {
    const { shell } = this.#context;
    await shell.killAll(this.#checkout);
    if (this.#tools.size === 0) return;

    // A call in flight may start a background command after that first sweep.
    await Promise.allSettled(this.#tools);
    await shell.killAll(this.#checkout);
  }

  #problemFor(lease: Lease): string | null {
    if (!this.#work.isHeldBy(lease)) {
      return `This attempt at ${lease.task} has no worktree: its lease has ended, or was lost.`;
    }
    return this.#checkout.worktree.isIntact
      ? null
      : `The worktree of ${lease.task} is missing or broken.`;
  }

  async #savedRef(lease: Lease): Promise<string | null> {
    const ref = leaseRef(this.#run, lease);
    return (await resolveCommit(this.#context.repository, ref)) && ref;
  }

  #fenced(lease: Lease, signal: AbortSignal): AbortSignal {
    const fence = this.#fences.get(keyOf(lease)) ?? new AbortController();
    this.#fences.set(keyOf(lease), fence);
    return AbortSignal.any([signal, fence.signal]);
  }

  #fence(lease: Lease): void {
    this.#fences.get(keyOf(lease))?.abort();
    this.#fences.delete(keyOf(lease));
  }
}

function keyOf({ task, attempt }: Lease): string {
  return `${task}/${attempt}`;
}
