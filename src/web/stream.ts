import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../index.ts';
import { type ChartOptions, withCharts } from './charts.ts';
import { withoutImages } from './images.ts';
import type { Subject } from './subject.ts';
import type { Line, Opening } from './wire.ts';

/** A journal gives its past without a pause, so a silence this long means that it has no more. */
const SILENCE_MS = 100;

export function encodeLines(lines: Line[]): Buffer {
  const light = lines.map((line) => ('seq' in line ? withoutImages(line) : line));
  return Buffer.from(light.map((line) => `${JSON.stringify(line)}\n`).join(''));
}

/** The opening of a page that can only look. */
export async function openingOf(subject: Subject): Promise<Opening> {
  return {
    counterexample: 'run' in subject ? null : subject.counterexample,
    wasLive: 'run' in subject && (await subject.run.owner()) !== undefined,
    canAct: false,
    canInspect: false,
  };
}

/**
 * What a served page reads: the records so far, then new ones until `follow` aborts. A page that
 * comes back has its opening, and the records up to `after`.
 */
export async function* liveStream(
  subject: Subject,
  { after, offers, ...options }: ChartOptions & { after: number; offers: Partial<Opening> },
  follow: AbortSignal,
): AsyncGenerator<Buffer> {
  try {
    if (after === 0) yield encodeLines([{ opening: { ...(await openingOf(subject)), ...offers } }]);

    for await (const lines of markingThePresent(withCharts(subject, options, follow))) {
      yield encodeLines(lines.filter((line) => !('seq' in line) || line.seq > after));
    }
  } catch (error) {
    yield encodeLines([{ failure: messageOf(error) }]);
  }
}

async function* markingThePresent(source: AsyncIterable<Line[]>): AsyncGenerator<Line[]> {
  const batches = source[Symbol.asyncIterator]();
  const openedAt = Date.now();

  // A run has at least one record, so no silence before the first means anything.
  let next = batches.next();
  do {
    const { done, value } = await next;
    if (done) break;

    yield value;
    next = batches.next();
    if (value.some((line) => 'time' in line && line.time >= openedAt)) break;
  } while (await Promise.race([next, sleep(SILENCE_MS, undefined, { ref: false })]));

  yield [{ caughtUp: true }];
  for (let batch = await next; !batch.done; batch = await batches.next()) yield batch.value;
}
