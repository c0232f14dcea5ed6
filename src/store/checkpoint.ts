import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { checksumOf, journalPath } from './journal-format.ts';
import { readJsonFile, writeJsonFile } from './json-file.ts';
import { FORMAT_VERSION } from './migrations/index.ts';

const envelopeSchema = z.object({
  version: z.literal(FORMAT_VERSION),
  bytes: z.int(),
  crc: z.string(),
  data: z.unknown(),
});

/**
 * Saves a readable summary of the journal as it is now. Call it as the run's owner, when `data`
 * reflects every record appended.
 */
export function writeCheckpoint(directory: string, data: unknown): void {
  const crc = checksumOf(JSON.stringify(data));

  try {
    writeJsonFile(checkpointPath(directory), {
      version: FORMAT_VERSION,
      bytes: journalBytes(directory),
      crc,
      data,
    });
  } catch {
    // A full disk must not spoil a run that is safe in its journal.
  }
}

/** Undefined when the checkpoint is missing, damaged, stale or another version's: the journal has the answer then. */
export function readCheckpoint<T>(directory: string, schema: z.ZodType<T>): T | undefined {
  const envelope = readJsonFile(checkpointPath(directory), envelopeSchema);
  if (envelope?.bytes !== journalBytes(directory)) return undefined;
  // With the journal in a database, nothing here says whether the run has gone on elsewhere.
  if (envelope.bytes === 0) return undefined;
  if (envelope.crc !== checksumOf(JSON.stringify(envelope.data))) return undefined;

  return schema.safeParse(envelope.data).data;
}

function checkpointPath(directory: string): string {
  return join(directory, 'checkpoint.json');
}

function journalBytes(directory: string): number {
  return statSync(journalPath(directory), { throwIfNoEntry: false })?.size ?? 0;
}
