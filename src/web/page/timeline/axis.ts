import type { Change } from '../model/run-index.ts';
import { countBy, countUpTo } from '../model/sorted.ts';

/** A stretch of the run, in running milliseconds. */
export interface Span {
  start: number;
  end: number;
}

export interface Bar<Value> {
  value: Value;
  x: number;
  width: number;
}

/** Room at each end, so that the first and last marks are whole. */
const INSET = 10;

const TICK_SECONDS = [
  0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600,
];

/** Places records along the timeline. */
export class Axis {
  readonly #pixelsPerMs: number;

  constructor(
    /** When each record happened. */
    readonly times: readonly number[],
    readonly length: number,
    /** Where the run has got to, which in a live run is past its last record. */
    readonly end: number,
    readonly span: Span,
    readonly width: number,
  ) {
    this.#pixelsPerMs = Math.max(1, width - 2 * INSET) / Math.max(1, span.end - span.start);
  }

  xAt(time: number): number {
    return INSET + (time - this.span.start) * this.#pixelsPerMs;
  }

  xOf(seq: number): number {
    return this.xAt(seq > this.length ? this.end : (this.times[seq - 1] ?? 0));
  }

  timeAt(x: number): number {
    return this.span.start + (x - INSET) / this.#pixelsPerMs;
  }

  /** The last record at or before a place. */
  seqAt(x: number): number {
    return Math.min(
      this.length,
      countUpTo(this.times, this.timeAt(x), (time) => time),
    );
  }

  /** Round times, about a hundred pixels apart. */
  ticks(): number[] {
    const seconds = TICK_SECONDS.find((gap) => gap * 1000 * this.#pixelsPerMs >= 80) ?? 86_400;
    const gap = seconds * 1000;
    const first = Math.ceil(this.span.start / gap);

    const total = Math.floor(this.span.end / gap) - first + 1;
    return Array.from({ length: total }, (_, offset) => (first + offset) * gap);
  }

  /** The values in sight, as bars. Of those that share a pixel, only the first and last are kept. */
  bars<Value>(changes: readonly Change<Value>[]): Bar<Value>[] {
    const bars: Bar<Value>[] = [];

    for (let next = Math.max(0, countBy(changes, this.seqAt(0)) - 1); next < changes.length; ) {
      const { seq, value } = changes[next] as Change<Value>;
      const x = Math.max(0, this.xOf(seq));
      if (x > this.width || seq > this.length) break;

      const end = Math.min(this.width, this.xOf(changes[next + 1]?.seq ?? this.length + 1));
      if (value !== null) bars.push({ value, x, width: Math.max(1, end - x) });
      next = Math.max(next + 1, countBy(changes, this.seqAt(x + 1)) - 1);
    }
    return bars;
  }

  /** The marks in sight, thinned so that they are `gap` pixels apart. */
  marks<Mark extends { seq: number }>(marks: readonly Mark[], gap: number): Mark[] {
    const kept: Mark[] = [];

    for (let next = countBy(marks, this.seqAt(0)); next < marks.length; ) {
      const mark = marks[next] as Mark;
      const x = this.xOf(mark.seq);
      if (x > this.width || mark.seq > this.length) break;

      kept.push(mark);
      next = Math.max(next + 1, countBy(marks, this.seqAt(x + gap)));
    }
    return kept;
  }
}

/** A part of `whole`, `factor` times closer, in which `about` stays where it is. */
export function zoomedSpan({ start, end }: Span, factor: number, about: number, whole: number) {
  const length = Math.max(100, (end - start) / factor);
  const from = about - ((about - start) * length) / (end - start || 1);
  return length >= whole ? undefined : spanFrom(from, length, whole);
}

export function spanFrom(start: number, length: number, whole: number): Span {
  const from = Math.max(0, Math.min(whole - length, start));
  return { start: from, end: from + length };
}
