import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { traitsOf } from '../../machines/vocabulary/prices.ts';
import type { Settings } from '../../machines/vocabulary/settings.ts';
import { listOf } from '../../machines/vocabulary/text.ts';
import { UsageError } from '../errors.ts';
import type { Commands } from '../project/detect-commands.ts';
import { type Repository, unsavedPaths } from '../workspace/git/repository.ts';
import { lackOfRoom } from '../workspace/git/room.ts';
import type { BeginningOptions } from './beginning.ts';

export function assertRoom(home: string, { commonDir }: Repository): void {
  const lack = lackOfRoom(home) ?? lackOfRoom(commonDir);
  if (lack) throw new UsageError(lack);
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
  assertRoom(home, repository);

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
