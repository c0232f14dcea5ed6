import { existsSync, readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Semaphore } from 'async-mutex';
import { listOf } from '../../machines/shared/text.ts';
import { lockHolder } from '../store/lock.ts';
import { Checkout } from './checkout.ts';
import { createCheckoutContext } from './checkout-context.ts';
import type { Repository } from './git/repository.ts';
import { GitError } from './git/run.ts';
import { Worktree } from './git/worktree.ts';
import { unsavedIn } from './git/worktree-changes.ts';
import { CHECK_SLOT, slotNamed } from './layout.ts';
import { removeTree } from './remove-tree.ts';

export interface CleanResult {
  /** In a dry run, what would be removed. */
  removed: string[];
  kept: { path: string; reason: string; files: string[] }[];
  /** What an earlier cleaning moved to the trash and could not delete, if there is any. */
  stuck?: string[];
}

/** Where a live run is checked before it lands. */
export const landingOf = (directory: string) => join(directory, 'landing');

/**
 * Removes the worktrees of a run that no process owns. Refs stay, so saved work does too. A
 * worktree with anything else that the runtime did not put there is kept, unless `discard` is set.
 */
export async function clean(options: {
  repository: Repository;
  directory: string;
  discard: boolean;
  dryRun: boolean;
  /** Makes a folder go away. By default it is deleted there and then. */
  dispose?: (folder: string) => Promise<void>;
}): Promise<CleanResult> {
  const { repository, discard, dryRun, dispose = removeTree } = options;
  const context = createCheckoutContext({
    ...options,
    sandbox: 'auto',
    maxHeavy: 1,
    copyIncludes: false,
  });
  const { layout, shell } = context;
  const result: CleanResult = { removed: [], kept: [] };

  if (!dryRun) await shell.reap();

  // A landing that was killed leaves its checkout, and the repository's note of that.
  const landing = landingOf(options.directory);
  if (existsSync(landing) && !(await lockHolder(landing))) {
    result.removed.push(...(await clean({ ...options, directory: landing })).removed);
  }

  const looking = new Semaphore(availableParallelism());
  const found = foldersOf(layout.worktrees).map(async (name) => {
    const path = join(layout.worktrees, name);
    const slot = slotNamed(name);
    const worktree =
      slot === null ? new Worktree(repository, path) : new Checkout(context, slot).worktree;

    // The runtime's own checkouts are emptied before every use, so no work is kept there.
    const isFree = discard || (slot !== null && slot <= CHECK_SLOT);
    const loss = isFree ? null : await looking.runExclusive(() => lossOf(worktree));
    return { path, worktree, loss };
  });

  for (const { path, worktree, loss } of await Promise.all(found)) {
    if (loss) {
      result.kept.push({ path, ...loss });
    } else {
      if (!dryRun) await worktree.remove(dispose);
      result.removed.push(path);
    }
  }

  await shell.close();
  if (!dryRun && result.kept.length === 0) {
    for (const folder of Object.values(layout)) await dispose(folder);
  }
  return result;
}

async function lossOf(worktree: Worktree): Promise<{ reason: string; files: string[] } | null> {
  const unknown = { reason: 'git cannot tell whether its files are saved', files: [] };
  if (!worktree.isRegistered) return unknown;

  try {
    const files = await unsavedIn(worktree);
    return files.length > 0 ? { reason: `not saved anywhere: ${listOf(files, 5)}`, files } : null;
  } catch (error) {
    if (error instanceof GitError) return unknown;
    throw error;
  }
}

function foldersOf(directory: string): string[] {
  if (!existsSync(directory)) return [];

  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.endsWith('.git'))
    .map((entry) => entry.name);
}
