import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { JournalRecord } from '../../kernel/record.ts';
import { fileJournal } from '../../store/file-journal.ts';
import { findRun, isRun, listRuns, pickRun, runsDirectory, stateHome } from '../../store/home.ts';
import type { JournalStore } from '../../store/journal.ts';
import { versioned } from '../../store/migrations/index.ts';
import { findRepository, type Repository } from '../../workspace/git/repository.ts';
import type { LocateOptions } from '../options.ts';
import type { Cluster, Parts } from '../parts.ts';
import { movedRuns } from './moved.ts';
import { isOwnRun, noOwnRun } from './own-runs.ts';
import { isPooled, refuseWithoutPool } from './pool-mark.ts';

/** Where a repository's runs live. */
interface RepositoryState {
  repository: Repository;
  home: string;
  parts: Parts;
  /** What it shares with other hosts. By default, nothing. */
  cluster?: Cluster;
}

/** Where a run lives. */
export interface Location extends RepositoryState {
  id: string;
  /** The run's private folder on this host: its journal, its socket and its worktrees. */
  directory: string;
  store: JournalStore<JournalRecord>;
}

// The checksum vouches for the rest, and checking each snapshot would double the time to open a run.
const recordSchema = z.looseObject({
  version: z.int().positive().optional(),
  seq: z.int(),
  time: z.number(),
  clock: z.number(),
  live: z.boolean(),
});

export function parseJournalRecord(value: unknown): JournalRecord {
  return recordSchema.parse(value);
}

/** Finds the run that the options mean, or the place for one that `name` names. */
export async function locate(
  options: LocateOptions,
  parts: Parts,
  name?: () => string,
): Promise<Location> {
  const place = await stateOfRepository(options, parts);
  const location = name ? locationOn(place, name()) : await runMeant(place, options.run);

  return { ...location, store: options.journal ? versioned(options.journal) : location.store };
}

/** The runs that this clone started or resumed, or all the repository's. The oldest comes first. */
export async function locateAll(
  options: Pick<LocateOptions, 'cwd' | 'env'>,
  parts: Parts,
  whose: 'own' | 'everyone' = 'own',
): Promise<Location[]> {
  const place = await stateOfRepository(options, parts);
  const [shared, moved] = await Promise.all([place.cluster?.runs(), movedTo(place)]);
  const ids = shared ?? [...listRuns(folderOf(place)), ...moved.keys()].sort();

  const all = ids.map((id) => existing(place, id, moved.get(id)));
  const wanted = await Promise.all(all.map((one) => whose === 'everyone' || isOwn(one)));
  return all.filter((_, index) => wanted[index]);
}

/** As `locate`. By its whole id, it also finds what is left here of a run that a cluster has deleted. */
export async function locateRemains(
  options: LocateOptions & { run: string },
  parts: Parts,
): Promise<Location> {
  const place = await stateOfRepository(options, parts);
  const { run } = options;

  const folder = folderOf(place);
  const hasRemains = /^[\w-]+$/.test(run) && existsSync(join(folder, run)) && !isRun(folder, run);
  return place.cluster?.sharesJournals && hasRemains
    ? locationOn(place, run)
    : runMeant(place, run);
}

/** Whether this clone started or resumed the run. One whose journal is here always counts. */
export async function isOwn({ id, directory, cluster }: Location): Promise<boolean> {
  const shared = cluster?.journal(id, parseJournalRecord);
  return !shared || isOwnRun(directory, shared);
}

async function stateOfRepository(
  { cwd = process.cwd(), env = process.env }: LocateOptions,
  parts: Parts,
) {
  const repository = await findRepository(cwd);
  const home = stateHome(env, repository.root);

  return { repository, home, parts, cluster: await parts.openCluster(repository, env) };
}

function movedTo(place: RepositoryState): Promise<Map<string, string>> {
  return movedRuns(place.home, folderOf(place), place.repository);
}

async function runMeant(place: RepositoryState, idOrPrefix: string | undefined): Promise<Location> {
  const [shared, moved] = await Promise.all([place.cluster?.runs(), movedTo(place)]);
  if (shared?.length && idOrPrefix === undefined) return latestOwn(place, shared);

  const id = shared
    ? pickRun(shared, idOrPrefix)
    : findRun(folderOf(place), idOrPrefix, [...moved.keys()]);

  return existing(place, id, moved.get(id));
}

/** A colleague's run may be newer, and no command must take it for the user's own. */
async function latestOwn(place: RepositoryState, ids: string[]): Promise<Location> {
  for (const id of ids.toReversed()) {
    const location = locationOn(place, id);
    if (await isOwn(location)) return location;
  }
  throw noOwnRun(ids);
}

function existing(place: RepositoryState, id: string, directory: string | undefined): Location {
  const location = locationOn(place, id, directory);
  if (place.cluster?.sharesJournals) return location;
  if (!isPooled(location.directory)) return { ...location, cluster: undefined };

  const readOnly = { ...location.store, acquire: refuseWithoutPool };
  return place.cluster ? location : { ...location, store: readOnly };
}

function locationOn(
  place: RepositoryState,
  id: string,
  directory = join(folderOf(place), id),
): Location {
  const store =
    place.cluster?.journal(id, parseJournalRecord) ?? fileJournal(directory, parseJournalRecord);

  return { ...place, id, directory, store: versioned(store) };
}

function folderOf({ home, repository }: RepositoryState): string {
  return runsDirectory(home, repository.commonDir);
}
