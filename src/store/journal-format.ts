import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import * as z from 'zod';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import type { Numbered } from './journal.ts';
import { assertReadable, FORMAT_VERSION } from './migrations/index.ts';

const HEADER_PATTERN = /^\{"format":"partitur-journal","version":([1-9]\d*)\}$/;

/** It names the newest version that the file may hold, so that an older release keeps out. */
export const HEADER = `{"format":"partitur-journal","version":${FORMAT_VERSION}}\n`;

export function journalPath(directory: string): string {
  return join(directory, 'journal.jsonl');
}

export function checksumOf(data: string | Buffer): string {
  return crc32(data).toString(16).padStart(8, '0');
}

/** The opening has a fixed width, so the checksum covers the record's bytes exactly as stored. */
function openingOf(json: string | Buffer): string {
  return `{"crc":"${checksumOf(json)}","record":`;
}

const OPENING_BYTES = openingOf('').length;
const CLOSING_BRACE = 0x7d;

export function encodeRecord(record: Numbered): string {
  const json = JSON.stringify(record);
  return `${openingOf(json)}${json}}\n`;
}

export function checkHeader(path: string, line: Buffer): void {
  const [, version] = HEADER_PATTERN.exec(line.toString()) ?? [];
  if (!version) throw damage(path, 1, 'it is not the header of a journal');

  assertReadable(`${path}, line 1: this journal`, Number(version));
}

/** Decodes the line that must hold record `seq`. The header is line 1, so this is line `seq + 1`. */
export function decodeRecord<R extends Numbered>(
  path: string,
  line: Buffer,
  seq: number,
  parse: (value: unknown) => R,
): R {
  const json = line.subarray(OPENING_BYTES, -1);
  const intact =
    line.toString('latin1', 0, OPENING_BYTES) === openingOf(json) && line.at(-1) === CLOSING_BRACE;
  if (!intact) throw damage(path, seq + 1, 'its checksum does not match');

  const record = parseRecord(`${path}, line ${seq + 1}`, json.toString(), parse);
  if (record.seq !== seq) {
    throw damage(path, seq + 1, `it holds record ${record.seq} where ${seq} belongs`);
  }
  return record;
}

/** `place` says where the record is stored, for the message if it is not understood. */
export function parseRecord<R>(place: string, json: string, parse: (value: unknown) => R): R {
  try {
    return parse(JSON.parse(json));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new UsageError(
      `${place}: this Partitur does not understand the record. Open the run with the version that wrote it.\n${cause}`,
      { code: 'DAMAGED' },
    );
  }
}

function damage(path: string, line: number, cause: string): UsageError {
  return new UsageError(
    `${path} is damaged at line ${line}: ${cause}. The file was left as it is. Restore it from a copy, or start a new run; merged work is still on this run's branch.`,
    { code: 'DAMAGED' },
  );
}
