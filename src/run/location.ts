import { join } from 'node:path';
import * as z from 'zod';
import type { Commit } from '../kernel/commit.ts';
import { fileJournal } from '../store/file-journal.ts';
import { findRun, runsDirectory, stateHome } from '../store/home.ts';
import type { JournalStore } from '../store/journal.ts';
import { findRepository, type Repository } from '../workspace/git/repository.ts';
import type { LocateOptions } from './options.ts';

/** Where a run lives. */
export interface Location {
  id: string;
  repository: Repository;
  home: string;
  /** The run's private folder: its journal, its socket and its worktrees. */
  directory: string;
  store: JournalStore<Commit>;
}

// The checksum vouches for the rest, and checking each snapshot would double the time to open a run.
const commitSchema = z.looseObject({
  seq: z.int(),
  time: z.number(),
  clock: z.number(),
  live: z.boolean(),
});

export function parseCommit(value: unknown): Commit {
  return commitSchema.parse(value);
}

/** Finds the repository and its state folder. `pick` names the run, given the folder of all. */
export async function locate(
  options: LocateOptions,
  pick = (runs: string) => findRun(runs, options.run),
): Promise<Location> {
  const repository = await findRepository(options.cwd ?? process.cwd());
  const home = stateHome(options.env ?? process.env, repository.root);

  const id = pick(runsDirectory(home, repository.commonDir));
  const location = locationOf(repository, home, id);
  return { ...location, store: options.journal ?? location.store };
}

export function locationOf(repository: Repository, home: string, id: string): Location {
  const directory = join(runsDirectory(home, repository.commonDir), id);
  return { id, repository, home, directory, store: fileJournal(directory, parseCommit) };
}
