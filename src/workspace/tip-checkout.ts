import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import type { CheckoutContext } from './checkout.ts';
import { Worktree } from './git/worktree.ts';
import { TIP_NAME } from './layout.ts';

/** The checkout that the Lead and read-only tasks share. It moves only when nobody is reading. */
export class TipCheckout {
  readonly #worktree: Worktree;
  readonly #entrance = new Mutex();
  readonly #readers = new Set<Promise<unknown>>();
  #commit: string | null = null;

  constructor({ repository, layout, shell }: CheckoutContext) {
    const place = { root: join(layout.worktrees, TIP_NAME), tempDir: join(layout.temp, TIP_NAME) };

    // A filter of the user's may run a script from the tree, which others have written.
    this.#worktree = new Worktree(repository, place.root, (argv, writable) =>
      shell.contain(argv, place, writable),
    );
  }

  async read<Result>(
    commit: string,
    reader: (worktree: Worktree) => Promise<Result>,
  ): Promise<Result> {
    // Wrapped, so that the entrance opens for the next reader while this one reads.
    const { reading } = await this.#entrance.runExclusive(async () => {
      if (commit !== this.#commit || !this.#worktree.isPresent) await this.#moveTo(commit);

      const reading = reader(this.#worktree).finally(() => this.#readers.delete(reading));
      this.#readers.add(reading);
      return { reading };
    });
    return reading;
  }

  /** Resolves when the reads and moves asked for so far have ended. */
  async settled(): Promise<void> {
    await this.#entrance.runExclusive(() => Promise.allSettled(this.#readers));
  }

  async #moveTo(commit: string): Promise<void> {
    await Promise.allSettled(this.#readers);

    this.#commit = null;
    await this.#worktree.reset(commit, 'remove');
    this.#commit = commit;
  }
}
