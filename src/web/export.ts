import { writeFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import { messageOf, type StoredRun, UsageError } from '../index.ts';
import { World } from '../views/index.ts';
import { type ChartOptions, withCharts } from './charts.ts';
import { buildDocument } from './document.ts';
import { Merges } from './merges.ts';
import { encodeLines } from './stream.ts';
import type { Subject } from './subject.ts';
import { rangeOf } from './wire.ts';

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
  const gzipped = await buffer(
    Readable.from(linesOf(subject, options, merges)).compose(createGzip()),
  );
  const diffs = 'run' in subject ? await diffsOf(subject.run, merges) : {};
  const { html } = await buildDocument({ archive: { stream: gzipped.toString('base64'), diffs } });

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
  const counterexample = 'run' in subject ? null : subject.counterexample;
  yield encodeLines([{ opening: { counterexample, canAct: false, canInspect: false } }]);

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

async function diffsOf(run: StoredRun, { list, whole }: Merges): Promise<Record<string, string>> {
  const diffs: Record<string, string> = {};

  for (const range of whole ? [whole, ...list] : []) {
    // Once the branch is deleted git may drop its commits. The rest of the run is still worth having.
    diffs[rangeOf(range)] ??= await run
      .diffBetween(range.from, range.to)
      .catch((error) => `Git could not show this change: ${messageOf(error)}`);
  }
  return diffs;
}
