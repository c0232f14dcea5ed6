import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, relative } from 'node:path';
import { isWithin } from '../../store/disk.ts';
import type { CheckoutPaths } from './checkout-handle.ts';
import { spellings } from './mounts.ts';

/**
 * A list of folders for a command that sees its worktree at its real path. One in the user's checkout,
 * as `npx` and direnv add, gives way to the worktree's own: a check must run the tree that it judges.
 */
export function inWorktree(folders: string[], checkout: CheckoutPaths, userRoot: string): string {
  // A repository of dotfiles holds every toolchain.
  if (isWithin(userRoot, homedir())) return folders.join(delimiter);

  return folders
    .map((folder) => {
      const inside =
        isAbsolute(folder) && spellings(folder).find((path) => isWithin(userRoot, path));
      return inside ? join(checkout.root, relative(userRoot, inside)) : folder;
    })
    .join(delimiter);
}
