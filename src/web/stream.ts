import { setTimeout as sleep } from 'node:timers/promises';
import { type JournalRecord, messageOf } from '../index.ts';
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
  canInspect: boolean,
  follow: AbortSignal,
): AsyncGenerator<Buffer> {
  if ('counterexample' in subject) {
    const opening = { counterexample: subject.counterexample, canAct: false, canInspect };
    yield encodeLines([{ opening }, ...subject.commits, { caughtUp: true }]);
    return;
  }

  yield encodeLines([{ opening: { counterexample: null, canAct: true, canInspect } }]);
  try {
    for await (const lines of markingThePresent(subject.run.commits(follow))) {
      yield encodeLines(lines);
    }
  } catch (error) {
    yield encodeLines([{ failure: messageOf(error) }]);
  }
}

async function* markingThePresent(source: AsyncIterable<JournalRecord[]>): AsyncGenerator<Line[]> {
  const batches = source[Symbol.asyncIterator]();
  const openedAt = Date.now();
  let caughtUp = false;

  for (;;) {
    const next = batches.next();
    if (!caughtUp) {
      const soon = await Promise.race([next, sleep(SILENCE_MS, undefined, { ref: false })]);
      caughtUp = !soon || soon.done || soon.value.some(({ time }) => time >= openedAt);
      if (caughtUp) yield [{ caughtUp: true }];
    }

    const { done, value } = await next;
    if (done) return;
    yield value;
  }
}
