import type { GitFolder } from '../git/command-git.ts';
import type { Worktree } from '../git/worktree.ts';
import type { PrivateHome } from './home.ts';

/** A worktree and its temp folder. */
export interface CheckoutPaths {
  root: string;
  tempDir: string;
}

/** Where commands run. The check runs in slot 0. */
export interface CheckoutHandle extends CheckoutPaths {
  slot: number;
  /** What its commands keep outside the worktree. */
  privateDir: string;
  home: PrivateHome;
  worktree?: Pick<Worktree, 'provided' | 'built'>;
  /** Open while it has commands. */
  git: { open(): Promise<GitFolder[]>; close(): Promise<void> };
}
