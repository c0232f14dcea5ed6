import { join } from 'node:path';
import * as z from 'zod';
import type { Cluster } from '../cluster/cluster.ts';
import { isPooled, refuseWithoutPool } from '../cluster/pool-mark.ts';
import { clusterSettings } from '../cluster/settings.ts';
import type { Commit } from '../kernel/commit.ts';
import { fileJournal } from '../store/file-journal.ts';
import { findRun, listRuns, pickRun, runsDirectory, stateHome } from '../store/home.ts';
import type { JournalStore } from '../store/journal.ts';
import { versioned } from '../store/migrations/index.ts';
import { findRepository, type Repository } from '../workspace/git/repository.ts';
import { movedRuns } from './moved.ts';
import type { LocateOptions } from './options.ts';

/** Where a repository's runs live. */
interface Grounds {
  repository: Repository;
  home: string;
  /** What it shares with other hosts. By default, nothing. */
  cluster?: Cluster;
}

/** Where a run lives. */
export interface Location extends Grounds {
  id: string;
  /** The run's private folder on this host: its journal, its socket and its worktrees. */
  directory: string;
  store: JournalStore<Commit>;
}

// The checksum vouches for the rest, and checking each snapshot would double the time to open a run.
const commitSchema = z.looseObject({
  version: z.int().positive().optional(),
  seq: z.int(),
  time: z.number(),
  clock: z.number(),
  live: z.boolean(),
});

export function parseCommit(value: unknown): Commit {
  return commitSchema.parse(value);
}

/** Finds the run that the options mean, or the place for one that `name` names. */
export async function locate(options: LocateOptions, name?: () => string): Promise<Location> {
  const grounds = await groundsOf(options);
  const location = name ? locationOn(grounds, name()) : await runMeant(grounds, options.run);

  return { ...location, store: options.journal ? versioned(options.journal) : location.store };
}

/** All the repository's runs, oldest first. */
export async function locateAll(options: Pick<LocateOptions, 'cwd' | 'env'>): Promise<Location[]> {
  const grounds = await groundsOf(options);
  const [shared, moved] = await Promise.all([grounds.cluster?.runs(), movedTo(grounds)]);
  const ids = shared ?? [...listRuns(folderOf(grounds)), ...moved.keys()].sort();

  return ids.map((id) => existing(grounds, id, moved.get(id)));
}

async function groundsOf({ cwd = process.cwd(), env = process.env }: LocateOptions) {
  const repository = await findRepository(cwd);
  const home = stateHome(env, repository.root);

  const settings = clusterSettings(env);
  if (!settings) return { repository, home };

  const { openCluster } = await import('../cluster/cluster.ts');
  return { repository, home, cluster: await openCluster(repository, settings) };
}

function movedTo(grounds: Grounds): Promise<Map<string, string>> {
  return movedRuns(grounds.home, folderOf(grounds), grounds.repository);
}

async function runMeant(grounds: Grounds, idOrPrefix: string | undefined): Promise<Location> {
  const [shared, moved] = await Promise.all([grounds.cluster?.runs(), movedTo(grounds)]);
  const id = shared
    ? pickRun(shared, idOrPrefix)
    : findRun(folderOf(grounds), idOrPrefix, [...moved.keys()]);

  return existing(grounds, id, moved.get(id));
}

function existing(grounds: Grounds, id: string, directory: string | undefined): Location {
  const location = locationOn(grounds, id, directory);
  if (grounds.cluster?.sharesJournals) return location;
  if (!isPooled(location.directory)) return { ...location, cluster: undefined };

  const readOnly = { ...location.store, acquire: refuseWithoutPool };
  return grounds.cluster ? location : { ...location, store: readOnly };
}

function locationOn(
  grounds: Grounds,
  id: string,
  directory = join(folderOf(grounds), id),
): Location {
  const store = grounds.cluster?.journal(id, parseCommit) ?? fileJournal(directory, parseCommit);

  return { ...grounds, id, directory, store: versioned(store) };
}

function folderOf({ home, repository }: Grounds): string {
  return runsDirectory(home, repository.commonDir);
}
