import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { keyVariablesOf } from '../../project/model-keys.ts';
import { lackOfRoom } from '../../workspace/disk-space.ts';
import { usedFilters } from '../../workspace/git/filters.ts';
import { assertRecentGit, type Repository } from '../../workspace/git/repository.ts';
import { submodulesAt } from '../../workspace/git/submodules.ts';
import { assertFiltersWork } from '../../workspace/try-filters.ts';
import type { Location } from '../location/location.ts';
import { assertDetectedMayRun } from './default-commands.ts';

export function assertRoom(home: string, { commonDir }: Repository): void {
  const lack = lackOfRoom(home) ?? lackOfRoom(commonDir);
  if (lack) throw new UsageError(lack, { code: 'DISK_FULL' });
}

export function assertWritable({ commonDir }: Repository): void {
  try {
    for (const part of ['.', 'objects', 'refs']) accessSync(join(commonDir, part), constants.W_OK);
  } catch {
    throw new UsageError(
      `Cannot write to ${commonDir}, where the run's branch goes. Change its permissions, or use a clone of your own.`,
      { code: 'FILE_ACCESS' },
    );
  }
}

/** Refuses, before the first model call, a run that would fail after it. It starts no process. */
export function preflight(home: string, repository: Repository): void {
  assertWritable(repository);
  assertRoom(home, repository);
}

/** Refuses a base that would give agents an incomplete checkout, or fail at the first merge. */
export async function assertSupported(
  { repository, home, cluster }: Pick<Location, 'repository' | 'home' | 'cluster'>,
  base: string | null,
  { sandbox }: Pick<Settings, 'sandbox'>,
): Promise<void> {
  const [filters] = await Promise.all([
    usedFilters(repository),
    assertRecentGit(repository),
    base && submodulesAt(repository, base),
  ]);

  if (cluster && filters.some(({ name }) => name === 'lfs')) {
    throw new UsageError(
      'This repository uses Git LFS, whose files do not travel between hosts. Unset PARTITUR_JOURNAL and PARTITUR_POOL to run it on this machine.',
      { code: 'CLUSTER' },
    );
  }
  if (base) await assertFiltersWork(filters, base, { repository, home, sandbox });
}

/** What may differ from one process of a run to the next. A failure would be laid to an author. */
export async function assertCommandsCanRun(
  location: Pick<Location, 'cluster'>,
  settings: Settings,
  env = process.env,
): Promise<void> {
  await assertDetectedMayRun(settings, location);

  const keys = keyVariablesOf(settings).filter((name) => settings.env?.includes(name));
  if (keys.length > 0) {
    throw new UsageError(
      `${listOf(keys)} is the key of a model of this run, and goes only to its provider. Give your commands a key of their own, under another name.`,
    );
  }

  // A worker has values of its own.
  const unset = location.cluster?.hasPool
    ? []
    : (settings.env ?? []).filter((name) => env[name] === undefined);
  if (unset.length > 0) {
    throw new UsageError(
      `The run passes ${listOf(unset)} to its commands, and that is not set here. Export it, if only as empty.`,
      { code: 'ENVIRONMENT' },
    );
  }
}
