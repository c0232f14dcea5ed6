import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../index.ts';
import { type ChartOptions, withCharts } from './charts.ts';
import type { Subject } from './subject.ts';
import type { Line } from './wire.ts';

/** A journal gives its past without a pause, so a silence this long means that it has no more. */
const SILENCE_MS = 100;

export function encodeLines(lines: Line[]): Buffer {
  return Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
}

/** What a served page reads: the records so far, then new ones until `follow` aborts. */
export async function* liveStream(
  subject: Subject,
  { inspect: canInspect = false, ...options }: ChartOptions & { inspect?: boolean },
  follow: AbortSignal,
): AsyncGenerator<Buffer> {
  const counterexample = 'run' in subject ? null : subject.counterexample;
  yield encodeLines([{ opening: { counterexample, canAct: 'run' in subject, canInspect } }]);

  try {
    for await (const lines of markingThePresent(withCharts(subject, options, follow))) {
      yield encodeLines(lines);
    }
  } catch (error) {
    yield encodeLines([{ failure: messageOf(error) }]);
  }
}

async function* markingThePresent(source: AsyncIterable<Line[]>): AsyncGenerator<Line[]> {
  const batches = source[Symbol.asyncIterator]();
  const openedAt = Date.now();
  let caughtUp = false;

  for (;;) {
    const next = batches.next();
    if (!caughtUp) {
      const soon = await Promise.race([next, sleep(SILENCE_MS, undefined, { ref: false })]);
      caughtUp =
        !soon || soon.done || soon.value.some((line) => 'time' in line && line.time >= openedAt);
      if (caughtUp) yield [{ caughtUp: true }];
    }

    const { done, value } = await next;
    if (done) return;
    yield value;
  }
}
