import { createReadStream, createWriteStream, renameSync, rmSync } from 'node:fs';
import { lstat, stat, writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip, gunzipSync } from 'node:zlib';
import * as z from 'zod';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { parseJournalRecord } from '../run/location/location.ts';
import { PRIVATE_FILE } from '../store/disk.ts';
import { assertReadable, FORMAT_VERSION, migrate } from '../store/migrations/index.ts';

/** An exported run is gzipped JSON Lines: a header, its records, and a git bundle in pieces. */

const FORMAT = 'partitur-export';

const headerSchema = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  // The id names a folder and refs.
  run: z.string().regex(/^[a-z0-9]+-[a-z0-9]+$/),
});

const lineSchema = z.union([
  z.strictObject({ bundle: z.string() }),
  z.strictObject({ commit: z.unknown() }),
]);

/** Enough of a file to hold an export's header. */
const START_BYTES = 4_096;

/** An export of any run and any version, even one that is cut short. */
async function isExport(file: string): Promise<boolean> {
  try {
    if (!(await stat(file)).isFile()) return false;

    const start = await buffer(createReadStream(file, { end: START_BYTES }));
    const text = String(gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH }));
    return headerSchema.safeParse(JSON.parse(text.slice(0, text.indexOf('\n')))).success;
  } catch {
    return false;
  }
}

async function assertReplaceable(file: string): Promise<void> {
  const isTaken = await lstat(file).then(Boolean, () => false);
  if (!isTaken || (await isExport(file))) return;

  throw new UsageError(
    `${file} exists and is not an export, so it was left as it is. Name a new file, such as run.partitur.`,
    { code: 'REFUSED' },
  );
}

export async function writeArchive(
  file: string,
  parts: { run: string; commits: AsyncIterable<JournalRecord[]>; bundle: string },
): Promise<void> {
  const line = (value: object) => `${JSON.stringify(value)}\n`;

  async function* lines() {
    yield line({ format: FORMAT, version: FORMAT_VERSION, run: parts.run });
    for await (const records of parts.commits)
      yield records.map((record) => line({ commit: record })).join('');
    for await (const piece of createReadStream(parts.bundle))
      yield line({ bundle: piece.toString('base64') });
  }

  // The file may be the only copy of an earlier export, so it is replaced only by a whole one.
  const draft = `${file}.${process.pid}.partial`;
  await assertReplaceable(file);
  try {
    await pipeline(
      lines,
      createGzip(),
      createWriteStream(draft, { mode: PRIVATE_FILE, flush: true }),
    );
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `Cannot write ${file} (${messageOf(error)}). Name a file in a folder that you can write to.`,
      { code: 'FILE_ACCESS' },
    );
  }
}

/** Returns the run's id and records, and writes its git bundle to `bundle`. */
export async function readArchive(
  file: string,
  bundle: string,
): Promise<{ run: string; commits: JournalRecord[] }> {
  let run: string | undefined;
  const records: JournalRecord[] = [];

  async function* pieces() {
    const text = createGunzip();
    createReadStream(file)
      .on('error', (error) => text.destroy(error))
      .pipe(text);

    for await (const line of createInterface({ input: text, crlfDelay: Infinity })) {
      if (run === undefined) {
        run = runIn(file, line);
        continue;
      }

      const part = lineSchema.parse(JSON.parse(line));
      if ('bundle' in part) yield Buffer.from(part.bundle, 'base64');
      else records.push(migrate(parseJournalRecord(part.commit)));
    }
  }

  try {
    await writeFile(bundle, pieces());
    if (!run || records.length === 0 || records.some(({ seq }, index) => seq !== index + 1)) {
      throw new Error('records are missing');
    }
    return { run, commits: records };
  } catch (error) {
    if (error instanceof UsageError) throw error;

    const cause = error instanceof z.ZodError ? 'it has other content' : messageOf(error);
    throw new UsageError(
      `${file} is not a whole export of a run (${cause}). Make one with \`partitur export FILE\`.`,
      { code: 'DAMAGED' },
    );
  }
}

function runIn(file: string, header: string): string {
  const { version, run } = headerSchema.parse(JSON.parse(header));
  assertReadable(file, version);
  return run;
}
