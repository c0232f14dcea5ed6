import { setTimeout as sleep } from 'node:timers/promises';
import { BlockedError, UsageError } from '../../machines/shared/errors.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { configSchema } from '../project/config.ts';
import { checked } from '../project/reading.ts';
import type { LocateOptions, ResumeOptions } from '../run/options.ts';
import type { Parts } from '../run/parts.ts';
import { assertModelIsReachable } from '../run/settings/model-access.ts';
import { openRun, type StoredRun } from '../run/stored-run.ts';
import type { Journal } from '../store/journal.ts';
import { OwnedError } from '../store/lock.ts';
import { DatabaseAwayError } from './journal/database.ts';

const POLL_MS = 500;

/** After a restart of the database, a living owner is back well within this many polls. */
const UNOWNED_POLLS = 4;

/**
 * Waits until a run's owner has died or left, takes its place, and calls `resume` with options to
 * pass on to `resumeRun`. A pause that needs a person is not a standby's to end: it throws then.
 */
export async function standBy<Result>(
  options: ResumeOptions & { onWaiting?: (run: string) => void },
  resume: (which: Pick<LocateOptions, 'run' | 'journal'>) => Promise<Result>,
  parts: Parts,
): Promise<Result> {
  // Better now than at the moment when they are needed.
  checked('the settings', configSchema, options.config ?? {});
  assertModelIsReachable(options);
  const run = await openRun(options, parts);
  if (options.run === undefined) await assertUnfinished(run);
  await run.location.cluster?.tryPool();

  options.onWaiting?.(run.id);
  const journal = await onceUnowned(run);
  const held = { ...run.location.store, acquire: async () => journal };

  return resume({ run: run.id, journal: held }).catch(async (error) => {
    await journal.close();
    throw error;
  });
}

/** Whoever names no run may be early for a new one, whose outcome this one's would pass for. */
async function assertUnfinished(run: StoredRun): Promise<void> {
  if (!(await run.glance()).outcome) return;

  throw new UsageError(
    `This clone's latest run, ${run.id}, has ended, so there is nothing to stand by for. Once the new run has started, name it: \`partitur resume RUN --standby\`.`,
    { code: 'RUN_ENDED' },
  );
}

async function onceUnowned(run: StoredRun): Promise<Journal<JournalRecord>> {
  for (let unowned = 0; ; await sleep(POLL_MS)) {
    try {
      unowned = (await run.owner()) ? 0 : unowned + 1;
      if (unowned >= UNOWNED_POLLS) return await takeOver(run);
    } catch (error) {
      if (!(error instanceof OwnedError || error instanceof DatabaseAwayError)) throw error;
      unowned = 0;
    }
  }
}

async function takeOver(run: StoredRun): Promise<Journal<JournalRecord>> {
  const { pause } = await run.status();
  if (pause && pause.reason !== 'interrupted') {
    throw new BlockedError(`The run has paused, so the standby leaves it alone. ${pause.message}`, {
      code: 'RUN_PAUSED',
    });
  }
  return run.location.store.acquire();
}
