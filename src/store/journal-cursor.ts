import { closeSync, openSync, readSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { unlessMissing } from './disk.ts';
import type { Numbered } from './journal.ts';
import { checkHeader, decodeRecord } from './journal-format.ts';

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

/**
 * A place in a journal file. It passes whole lines only: what follows the last newline is either
 * being written or was torn by a crash, and the next owner may replace it.
 */
export class JournalCursor<R extends Numbered> {
  /** The bytes passed so far. */
  offset = 0;
  /** The number of the last record passed. */
  seq = 0;

  readonly #path: string;
  readonly #parse: (value: unknown) => R;

  constructor(path: string, parse: (value: unknown) => R) {
    this.#path = path;
    this.#parse = parse;
  }

  /** Yields the records from here to the present end of the file. */
  async *advance(): AsyncGenerator<R[]> {
    for (;;) {
      const lines = readLines(this.#path, this.offset);
      if (lines.length === 0) return;

      const records: R[] = [];
      for (const line of lines) {
        if (this.offset === 0) checkHeader(this.#path, line);
        else records.push(decodeRecord(this.#path, line, ++this.seq, this.#parse));
        this.offset += line.length + 1;
      }

      if (records.length > 0) yield records;
      await setImmediate();
    }
  }
}

/** Whether a whole line follows the header. A damaged one counts, so that it gets reported. */
export function hasRecord(path: string): boolean {
  const [header, record] = readLines(path, 0);
  if (!header) return false;

  return record !== undefined || readLines(path, header.length + 1).length > 0;
}

/** About a chunk's worth of whole lines from `offset` on, and at least one if there is one. */
function readLines(path: string, offset: number): Buffer[] {
  const fd = unlessMissing(() => openSync(path, 'r'));
  if (fd === undefined) return [];

  try {
    for (let size = CHUNK_BYTES; ; size *= 2) {
      const chunk = Buffer.allocUnsafe(size);
      const length = readSync(fd, chunk, 0, size, offset);
      const lines = wholeLinesOf(chunk.subarray(0, length));
      if (lines.length > 0 || length < size) return lines;
    }
  } finally {
    closeSync(fd);
  }
}

function wholeLinesOf(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  let start = 0;
  for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
    lines.push(bytes.subarray(start, end));
    start = end + 1;
  }
  return lines;
}
