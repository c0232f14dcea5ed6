import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { traitsOf } from '../../machines/vocabulary/prices.ts';
import type { Settings } from '../../machines/vocabulary/settings.ts';
import { listOf } from '../../machines/vocabulary/text.ts';
import { UsageError } from '../errors.ts';
import type { Commands } from '../project/detect-commands.ts';
import { type Repository, unsavedPaths } from '../workspace/git/repository.ts';
import type { BeginningOptions } from './beginning.ts';

const MIB = 2 ** 20;

/** Less than this is used up by the first worktree or install. */
const LEAST_FREE_BYTES = 100 * MIB;

/** The room on the disk that holds `path`, which need not exist yet. */
export function freeBytes(path: string): number {
  if (!existsSync(path)) return freeBytes(dirname(path));

  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

export function assertRoom(path: string, least = LEAST_FREE_BYTES): void {
  const free = freeBytes(path);
  if (free >= least) return;

  throw new UsageError(
    `The disk that holds ${path} has ${Math.floor(free / MIB)} MiB free, and a run needs at least ${Math.ceil(least / MIB)}. Make room: \`partitur clean --all\` removes old worktrees.`,
  );
}

export function assertWritable({ commonDir }: Repository): void {
  try {
    for (const part of ['.', 'objects', 'refs']) accessSync(join(commonDir, part), constants.W_OK);
  } catch {
    throw new UsageError(
      `Cannot write to ${commonDir}, where the run's branch goes. Change its permissions, or use a clone of your own.`,
    );
  }
}

/** Refuses, before the first model call, a run that would fail after it. It starts no process. */
export function preflight(home: string, repository: Repository, settings: Settings): void {
  assertWritable(repository);
  assertRoom(home);
  assertRoom(repository.commonDir);

  if (settings.taskBudget !== null && !traitsOf(settings.model, settings.prices).price) {
    throw new UsageError(
      `A budget for each task needs the price of ${settings.model}. Add it to "prices" in partitur.json.`,
    );
  }
}

function detectedNotice(settings: Settings, detected: Commands): string | undefined {
  const flags = (['setup', 'check'] as const).flatMap((name) =>
    !settings[name] && detected[name] ? `--${name} "${detected[name]}"` : [],
  );
  if (flags.length === 0) return undefined;

  const standing =
    settings.lead === 'model'
      ? 'The Lead may propose that; pass it to settle it yourself.'
      : 'The run goes without that unless you pass it.';
  return `Detected ${flags.join(' ')}. ${standing}`;
}

/** Tells the user of detected commands that they did not name, and of edits that are left out. */
export async function describeStart(
  repository: Repository,
  start: BeginningOptions & { settings: Settings; detected: Commands },
): Promise<void> {
  const { settings, detected, includeUnsaved, onWarning } = start;
  if (!onWarning) return;

  const notice = detectedNotice(settings, detected);
  if (notice) onWarning(notice);

  const paths = includeUnsaved ? [] : await unsavedPaths(repository).catch(() => []);
  if (paths.length > 0) {
    onWarning(
      `The run starts without your unsaved edits to: ${listOf(paths, 10)}. --include-unsaved would take them along.`,
    );
  }
}
