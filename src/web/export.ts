import { writeFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import { messageOf, type StoredRun, UsageError } from '../index.ts';
import { World } from '../views/index.ts';
import { type ChartOptions, withCharts } from './charts.ts';
import { buildDocument } from './document.ts';
import { Merges } from './merges.ts';
import { encodeLines, openingOf } from './stream.ts';
import type { Subject } from './subject.ts';
import { type Diffs, rangeOf } from './wire.ts';

/** In characters, before they are compressed. Files beyond it are listed without their lines. */
const ROOM_FOR_DIFFS = 32_000_000;

/**
 * Writes the page, with the whole run inside it, as one file that needs no server.
 *
 * @example
 * await exportPage({ run: await openRun() }, 'run.html');
 */
export async function exportPage(
  subject: Subject,
  file: string,
  options: ChartOptions = {},
): Promise<void> {
  const merges = new Merges();
  const stream = await packed(linesOf(subject, options, merges));
  const diffs = 'run' in subject ? await diffsOf(subject.run, merges) : {};
  const { html } = await buildDocument({
    archive: { stream, diffs: await packed([JSON.stringify(diffs)]) },
  });

  // It holds transcripts and code, so it starts as private as the journal. No file is replaced.
  await writeFile(file, html, { flag: 'wx', mode: 0o600 }).catch((error) => {
    throw new UsageError(
      error.code === 'EEXIST'
        ? `${file} already exists. Remove it, or name another file.`
        : `${file} cannot be written: ${messageOf(error)}`,
      { code: 'FILE_ACCESS' },
    );
  });
}

async function* linesOf(
  subject: Subject,
  options: ChartOptions,
  merges: Merges,
): AsyncGenerator<Buffer> {
  yield encodeLines([{ opening: await openingOf(subject) }]);

  const world = new World();
  for await (const lines of withCharts(subject, options)) {
    for (const record of lines.filter((line) => 'seq' in line)) {
      world.apply(record);
      merges.apply(record, world);
    }
    yield encodeLines(lines);
  }

  yield encodeLines([{ caughtUp: true }]);
}

async function diffsOf(run: StoredRun, { list, whole }: Merges): Promise<Diffs> {
  const diffs: Diffs = {};
  let room = ROOM_FOR_DIFFS;

  for (const range of whole ? [whole, ...list] : []) {
    if (rangeOf(range) in diffs) continue;

    try {
      const files = await run.fileChanges(range.from, range.to, room);
      room -= files.reduce((sum, { patch }) => sum + patch.length, 0);
      diffs[rangeOf(range)] = files;
    } catch (error) {
      // Once the branch is deleted git may drop its commits. The rest of the run is still worth having.
      diffs[rangeOf(range)] = `Git could not show this change: ${messageOf(error)}`;
    }
  }
  return diffs;
}

async function packed(parts: AsyncIterable<Buffer> | string[]): Promise<string> {
  return (await buffer(Readable.from(parts).compose(createGzip()))).toString('base64');
}
