import { existsSync } from 'node:fs';
import type { LocateOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import { openRun } from '../run/stored-run.ts';
import { downloadsDirectory, stateHome, trashDirectory } from '../store/home.ts';
import { type CleanResult, clean } from '../workspace/clean.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { Downloads } from '../workspace/set-up/downloads.ts';
import { Trash } from '../workspace/trash.ts';
import { saveWorkInProgress, whileOwning } from './ownership.ts';

export interface CleanOptions extends LocateOptions {
  dryRun?: boolean;
  /** Also removes worktrees with files that are saved nowhere. An open task's work is saved first. */
  discard?: boolean;
}

/** Removes a run's worktrees. Its branch, saved work and journal stay, so it can still be resumed. */
export async function cleanRun(options: CleanOptions, parts: Parts): Promise<CleanResult> {
  const { dryRun = false, discard = false } = options;
  const run = await openRun(options, parts);
  const { repository, directory, home } = run.location;
  // Another host's run. Taking its lock would only get in its owner's way.
  if (!existsSync(directory)) return { removed: [], kept: [] };

  return whileOwning(run.location, async () => {
    if (discard && !dryRun) await saveWorkInProgress(run.location, (await run.read()).world);

    const trash = new Trash(trashDirectory(home));
    const { stuck } = trash;
    try {
      const result = await clean({ repository, directory, discard, dryRun, dispose: trash.take });
      return stuck.length > 0 ? { ...result, stuck } : result;
    } finally {
      if (!dryRun) await trash.emptyPromptly();
    }
  });
}

/** Removes what the repository's set-ups have downloaded, and returns the folder if there was one. */
export async function cleanDownloads(
  options: Pick<CleanOptions, 'cwd' | 'env' | 'dryRun'> = {},
): Promise<string | undefined> {
  const { cwd = process.cwd(), env = process.env, dryRun } = options;
  const { root, commonDir } = await findRepository(cwd);
  const home = stateHome(env, root);
  const directory = downloadsDirectory(home, commonDir);
  const found = existsSync(directory) ? directory : undefined;
  if (dryRun) return found;

  const trash = new Trash(trashDirectory(home));
  await new Downloads(directory).clear(trash.take);
  await trash.emptyPromptly();
  return found;
}
