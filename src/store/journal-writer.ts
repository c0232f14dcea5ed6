import {
  closeSync,
  fdatasync,
  fdatasyncSync,
  ftruncateSync,
  openSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../machines/shared/errors.ts';
import { PRIVATE_FILE, syncDirectory } from './disk.ts';
import type { Numbered } from './journal.ts';
import { encodeRecord, HEADER } from './journal-format.ts';

/**
 * On a fast disk, the trip through the thread pool adds a third to the time of a sync. On a slow
 * one, syncing in place would stall every agent. The last sync tells which kind this is.
 */
const FAST_SYNC_MS = 1;

const IN_PLACE = { flag: 'r+', flush: true };

const fdatasyncInPool = promisify(fdatasync);

/** Adds records to a journal file whose first `size` bytes are whole lines. Only its owner may. */
export class JournalWriter {
  readonly #path: string;
  readonly #fd: number;
  #size: number;
  #diskIsFast = false;
  #hasWritten = false;

  constructor(path: string, size: number) {
    this.#path = path;
    this.#size = size;
    this.#fd = openSync(path, 'a', PRIVATE_FILE);
  }

  /** Cuts off a torn record, and syncs what the last owner wrote and may not have lived to sync. */
  recover(): void {
    ftruncateSync(this.#fd, this.#size);
    if (this.#size > 0) fdatasyncSync(this.#fd);
    syncDirectory(dirname(this.#path));
  }

  async write(records: Numbered[]): Promise<void> {
    const header = this.#size === 0 ? HEADER : '';
    const bytes = Buffer.from(header + records.map(encodeRecord).join(''));

    try {
      // A header of an older version differs in one byte, which no crash can tear.
      if (!header && !this.#hasWritten) writeFileSync(this.#path, HEADER, IN_PLACE);
      this.#hasWritten = true;

      writeFileSync(this.#fd, bytes);
      await this.#sync();
    } catch (error) {
      this.#takeBack();
      throw new Error(
        `Cannot write ${this.#path} (${messageOf(error)}). Make room on that disk or repair it, then run \`partitur resume\`.`,
        { cause: error },
      );
    }
    this.#size += bytes.length;
  }

  close(): void {
    closeSync(this.#fd);
  }

  async #sync(): Promise<void> {
    const start = performance.now();
    if (this.#diskIsFast) fdatasyncSync(this.#fd);
    else await fdatasyncInPool(this.#fd);
    this.#diskIsFast = performance.now() - start < FAST_SYNC_MS;
  }

  /** Records that were reported as failed should not come back on resume. */
  #takeBack(): void {
    try {
      ftruncateSync(this.#fd, this.#size);
    } catch {
      // The file is then as a crash would have left it, which the next owner can open.
    }
  }
}
