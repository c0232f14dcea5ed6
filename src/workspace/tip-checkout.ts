import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import type { CheckoutContext } from './checkout.ts';
import { ListingCache } from './files/listing-cache.ts';
import { CommandGit } from './git/command-git.ts';
import { Worktree } from './git/worktree.ts';
import { TIP_NAME, TIP_SLOT } from './layout.ts';
import type { CheckoutHandle } from './sandbox/checkout-handle.ts';
import { PrivateHome } from './sandbox/home.ts';
import type { Shell } from './shell/shell.ts';

/**
 * The checkout that the Lead and read-only tasks share. It moves only when nobody is reading.
 * The only commands that run in it are hooks and agent programs.
 */
export class TipCheckout implements CheckoutHandle {
  readonly slot: number;
  readonly root: string;
  readonly tempDir: string;
  readonly privateDir: string;
  readonly home: PrivateHome;
  readonly worktree: Worktree;
  readonly git: CommandGit;
  readonly listings = new ListingCache();
  readonly #shell: Shell;
  readonly #entrance = new Mutex();
  readonly #readers = new Set<Promise<unknown>>();
  #commit: string | null = null;

  /** `forSlot` makes it one of its own for the agent program of that slot. */
  constructor({ repository, layout, shell }: CheckoutContext, forSlot = 0) {
    const name = forSlot === 0 ? TIP_NAME : `${TIP_NAME}-${forSlot}`;

    this.slot = TIP_SLOT - forSlot;
    this.root = join(layout.worktrees, name);
    this.tempDir = join(layout.temp, name);
    this.privateDir = join(layout.private, name);
    this.home = new PrivateHome(this.privateDir);
    this.#shell = shell;

    // A filter of the user's may run a script from the tree, which others have written.
    this.worktree = new Worktree(repository, this.root, (argv, writable) =>
      shell.contain(argv, this, writable),
    );
    this.git = new CommandGit(repository, this.worktree, join(this.privateDir, 'git'));
  }

  async read<Result>(commit: string, reader: () => Promise<Result>): Promise<Result> {
    // Wrapped, so that the entrance opens for the next reader while this one reads.
    const { reading } = await this.#entrance.runExclusive(async () => {
      if (commit !== this.#commit || !this.worktree.isPresent) await this.#moveTo(commit);

      const reading = reader().finally(() => this.#readers.delete(reading));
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
    await this.#shell.killAll(this);

    this.#commit = null;
    this.listings.clear();
    await this.worktree.reset(commit, 'remove');
    this.#commit = commit;
  }
}
