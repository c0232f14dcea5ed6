import { join } from 'node:path';
import { ListingCache } from './files/listing-cache.ts';
import { CommandGit } from './git/command-git.ts';
import type { Repository } from './git/repository.ts';
import { Worktree } from './git/worktree.ts';
import type { Layout } from './layout.ts';
import type { CheckoutHandle } from './sandbox/checkout-handle.ts';
import { PrivateHome } from './sandbox/home.ts';
import type { Shell } from './shell/shell.ts';

export interface BareContext {
  repository: Repository;
  layout: Layout;
  shell: Shell;
}

/** A worktree, and the folders beside it that its commands use. */
export class BareCheckout implements CheckoutHandle {
  readonly slot: number;
  readonly root: string;
  readonly tempDir: string;
  readonly privateDir: string;
  readonly home: PrivateHome;
  readonly worktree: Worktree;
  readonly git: CommandGit;
  readonly listings = new ListingCache();

  constructor({ repository, layout, shell }: BareContext, slot: number, name: string) {
    this.slot = slot;
    this.root = join(layout.worktrees, name);
    this.tempDir = join(layout.temp, name);
    this.privateDir = join(layout.private, name);
    this.home = new PrivateHome(this.privateDir);

    // A filter of the user's may run a script from the tree, which agents have written.
    this.worktree = new Worktree(repository, this.root, (argv, writable) =>
      shell.contain(argv, this, writable),
    );
    this.git = new CommandGit(repository, this.worktree, join(this.privateDir, 'git'));
  }
}
