import { createHash, randomInt } from 'node:crypto';
import { readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { UsageError } from '../../machines/shared/errors.ts';
import { listOf } from '../../machines/shared/text.ts';
import { isWithin, unlessMissing } from './disk.ts';
import { hasRecord } from './journal-cursor.ts';
import { journalPath } from './journal-format.ts';

/** The folder that holds all state. Given a repository's working tree, it refuses to lie inside. */
export function stateHome(env: NodeJS.ProcessEnv, workingTree?: string): string {
  const home = realPathOf(resolve(env.PARTITUR_HOME || join(xdgStateHome(env), 'partitur')));

  if (workingTree !== undefined && isWithin(realPathOf(resolve(workingTree)), home)) {
    throw new UsageError(
      `The state folder ${home} is inside the repository ${workingTree}, where worktrees would mix with your files. Set PARTITUR_HOME to a folder outside it.`,
      { code: 'ENVIRONMENT' },
    );
  }
  return home;
}

/** The folder of one repository's runs, the same from each of its worktrees. */
export function runsDirectory(home: string, repositoryCommonDir: string): string {
  return join(home, 'runs', repositoryKey(repositoryCommonDir));
}

/** Where the downloads of one repository's set-ups are kept. */
export function downloadsDirectory(home: string, repositoryCommonDir: string): string {
  return join(home, 'downloads', repositoryKey(repositoryCommonDir));
}

/** Where removed folders are until they have been deleted. */
export function trashDirectory(home: string): string {
  return join(home, 'trash');
}

/** A file name for a repository: its own name for people, and a hash of its place to be unique. */
export function repositoryKey(repositoryCommonDir: string): string {
  const path = realPathOf(resolve(repositoryCommonDir));
  const name = basename(basename(path) === '.git' ? dirname(path) : path, '.git');
  const hash = createHash('sha256').update(path).digest('hex');
  return `${name.replace(/\W+/g, '-').slice(0, 32)}-${hash.slice(0, 10)}`;
}

let lastIdTime = 0;

/** The time in milliseconds and a random part, in base 36. Later ids sort after earlier ones. */
export function newRunId(): string {
  lastIdTime = Math.max(Date.now(), lastIdTime + 1);
  const random = randomInt(36 ** 4).toString(36);
  return `${lastIdTime.toString(36).padStart(8, '0')}-${random.padStart(4, '0')}`;
}

/** The ids of the runs, oldest first. A run's folder is `join(runsDirectory, id)`. */
export function listRuns(runsDirectory: string): string[] {
  return folderNames(runsDirectory).filter((id) => isRun(runsDirectory, id));
}

/**
 * The run that the user means, in a folder of runs or among `elsewhere`. Finding the latest opens
 * only that one.
 */
export function findRun(
  runsDirectory: string,
  idOrPrefix?: string,
  elsewhere: string[] = [],
): string {
  const own =
    idOrPrefix === undefined
      ? (folderNames(runsDirectory).findLast((id) => isRun(runsDirectory, id)) ?? [])
      : listRuns(runsDirectory);

  return pickRun([own, elsewhere].flat().sort(), idOrPrefix);
}

/** The latest of these ids, which are oldest first, unless the user gave one or its beginning. */
export function pickRun(ids: string[], idOrPrefix?: string): string {
  const latest = ids.at(-1);
  if (latest === undefined) {
    throw new UsageError('This repository has no runs. Start one with `partitur run "GOAL"`.', {
      code: 'NO_SUCH_RUN',
    });
  }
  if (idOrPrefix === undefined) return latest;

  const runs = ids.toReversed();
  if (runs.includes(idOrPrefix)) return idOrPrefix;

  const matches = runs.filter((id) => id.startsWith(idOrPrefix));
  const [match, ...others] = matches;
  const asked = JSON.stringify(idOrPrefix);
  if (match === undefined) {
    throw new UsageError(`There is no run ${asked}. Name one of these: ${listOf(runs, 10)}.`, {
      code: 'NO_SUCH_RUN',
    });
  }
  if (others.length > 0) {
    throw new UsageError(`Several runs begin with ${asked}. Name one: ${listOf(matches, 10)}.`, {
      code: 'NO_SUCH_RUN',
    });
  }
  return match;
}

function folderNames(directory: string): string[] {
  return unlessMissing(() => readdirSync(directory).sort()) ?? [];
}

export function isRun(runsDirectory: string, id: string): boolean {
  return hasRecord(journalPath(join(runsDirectory, id)));
}

function xdgStateHome({ XDG_STATE_HOME, HOME }: NodeJS.ProcessEnv): string {
  // The XDG specification says to ignore a relative path.
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return XDG_STATE_HOME;
  return join(HOME || homedir(), '.local', 'state');
}

/** Resolves the links in as much of an absolute path as exists. */
function realPathOf(path: string): string {
  const real = unlessMissing(() => realpathSync.native(path));
  return real ?? join(realPathOf(dirname(path)), basename(path));
}
