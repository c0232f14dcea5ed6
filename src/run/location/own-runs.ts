import { existsSync } from 'node:fs';
import { UsageError } from '../../../machines/shared/errors.ts';
import { listOf } from '../../../machines/shared/text.ts';
import type { JournalRecord } from '../../kernel/record.ts';
import type { JournalReader } from '../../store/journal.ts';
import { wasRunHere } from './moved.ts';

/** Whether this clone started or resumed a run whose journal all hosts share. */
export async function isOwnRun(
  directory: string,
  unmigrated: JournalReader<JournalRecord>,
): Promise<boolean> {
  if (wasRunHere(directory)) return true;
  if (!existsSync(directory)) return false;

  // Format 1 left no such note, so the folder is all there is to go by.
  for await (const [first] of unmigrated.read()) return first?.version === undefined;
  return false;
}

export function noOwnRun(ids: string[]): UsageError {
  return new UsageError(
    `This clone has started or resumed no run. Name one of the others, which \`partitur runs\` lists with their owners: ${listOf(ids.toReversed(), 10)}.`,
    { code: 'NO_SUCH_RUN' },
  );
}
