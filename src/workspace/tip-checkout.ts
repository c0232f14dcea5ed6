import { Mutex } from 'async-mutex';
import { BareCheckout } from './bare-checkout.ts';
import type { CheckoutContext } from './checkout.ts';
import { TIP_NAME, TIP_SLOT } from './layout.ts';
import type { Shell } from './shell/shell.ts';

/**
 * The checkout that the Lead and read-only tasks share. It moves only when nobody is reading.
 * The only commands that run in it are hooks and agent programs.
 */
export class TipCheckout extends BareCheckout {
  readonly #shell: Shell;
  readonly #lock = new Mutex();
  readonly #readers = new Set<Promise<unknown>>();
  #commit: string | null = null;

  /** `forSlot` makes it one of its own for the agent program of that slot. */
  constructor(context: CheckoutContext, forSlot = 0) {
    super(context, TIP_SLOT - forSlot, forSlot === 0 ? TIP_NAME : `${TIP_NAME}-${forSlot}`);
    this.#shell = context.shell;
  }

  async read<Result>(commit: string, reader: () => Promise<Result>): Promise<Result> {
    // Wrapped, so that the next reader gets the lock while this one reads.
    const { reading } = await this.#lock.runExclusive(async () => {
      if (commit !== this.#commit || !this.worktree.isPresent) await this.#moveTo(commit);

      const reading = reader().finally(() => this.#readers.delete(reading));
      this.#readers.add(reading);
      return { reading };
    });
    return reading;
  }

  /** Resolves when the reads and moves asked for so far have ended. */
  async settled(): Promise<void> {
    await this.#lock.runExclusive(() => Promise.allSettled(this.#readers));
  }

  async #moveTo(commit: string): Promise<void> {
    await Promise.allSettled(this.#readers);
    await this.#shell.killAll(this);

    this.#commit = null;
    this.listings.clear();
    await this.worktree.reset(commit, 'remove');
    this.#commit = commit;
  }
}
