import type { GitFolder } from '../git/command-git.ts';
import type { Network } from '../network/network.ts';
import type { CheckoutHandle } from '../sandbox/checkout-handle.ts';
import { BackgroundCommands } from './background.ts';

/** The commands that run at one checkout and what they share, from the first until all are ended. */
export class Activity {
  readonly checkout: CheckoutHandle;
  readonly end = new AbortController();
  readonly background = new BackgroundCommands();
  prepared: Promise<GitFolder[]> | undefined;
  /** Opened once there is something to reach: a background command, a rule or a port. */
  network: Promise<Network | undefined> | undefined;
  readonly #pending = new Set<Promise<unknown>>();
  #closed: Promise<unknown> | undefined;

  constructor(checkout: CheckoutHandle) {
    this.checkout = checkout;
  }

  /** Makes `close` wait for `work`. */
  track(work: Promise<unknown>): void {
    const tracked = work.finally(() => this.#pending.delete(tracked));
    this.#pending.add(tracked);
  }

  async close(): Promise<void> {
    this.end.abort();
    this.#closed ??= Promise.allSettled(this.#pending).then(() =>
      Promise.allSettled([
        this.network?.then((opened) => opened?.close()),
        // If this fails, as on a full disk, the worktree's next use tries again.
        this.prepared?.then(() => this.checkout.git.close()),
      ]),
    );
    await this.#closed;
  }
}
