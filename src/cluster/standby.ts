import { setTimeout as sleep } from 'node:timers/promises';
import { BlockedError } from '../errors.ts';
import type { Commit } from '../kernel/commit.ts';
import { assertModelIsReachable } from '../run/equipment.ts';
import type { LocateOptions, ResumeOptions } from '../run/options.ts';
import { openRun, type StoredRun } from '../run/stored-run.ts';
import type { Journal } from '../store/journal.ts';
import { OwnedError } from '../store/lock.ts';
import { DatabaseAwayError } from './journal/database.ts';

const LOOK_MS = 500;

/** After a restart of the database, a living owner is back well within this many looks. */
const VACANT_LOOKS = 4;

/**
 * Waits until a run's owner has died or left, and takes its place. Pass the result to `resumeRun`
 * at once. A pause that needs a person is not a standby's to end, so it throws a `BlockedError`.
 */
export async function standBy(
  options: ResumeOptions & { onWaiting?: (run: string) => void } = {},
): Promise<Required<Pick<LocateOptions, 'run' | 'journal'>>> {
  // Better now than at the moment when it is needed.
  assertModelIsReachable(options);

  const run = await openRun(options);
  options.onWaiting?.(run.id);

  for (let vacant = 0; ; await sleep(LOOK_MS)) {
    try {
      vacant = (await run.owner()) ? 0 : vacant + 1;
      if (vacant < VACANT_LOOKS) continue;

      const journal = await succeed(run);
      return { run: run.id, journal: { ...run.location.store, acquire: async () => journal } };
    } catch (error) {
      if (!(error instanceof OwnedError || error instanceof DatabaseAwayError)) throw error;
      vacant = 0;
    }
  }
}

async function succeed(run: StoredRun): Promise<Journal<Commit>> {
  const { pause } = await run.status();
  if (pause && pause.reason !== 'interrupted') {
    throw new BlockedError(`The run has paused, so the standby leaves it alone. ${pause.message}`);
  }
  return run.location.store.acquire();
}
