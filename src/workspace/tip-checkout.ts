import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import type { Repository } from './git/repository.ts';
import { Worktree } from './git/worktree.ts';
import { type Layout, TIP_NAME } from './layout.ts';

/** The checkout that the Lead and read-only tasks share. It moves only when nobody is reading. */
export class TipCheckout {
  readonly #worktree: Worktree;
  readonly #entrance = new Mutex();
  readonly #readers = new Set<Promise<unknown>>();
  #commit: string | null = null;

  constructor(repository: Repository, layout: Layout) {
    this.#worktree = new Worktree(repository, join(layout.worktrees, TIP_NAME));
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
