import {
  changedCharts,
  chartsIn,
  drawCharts,
  type JournalRecord,
  type ProtocolDefinition,
} from '../index.ts';
import type { Subject } from './subject.ts';
import type { Line } from './wire.ts';

export interface ChartOptions {
  /** Its charts are drawn in place of those that the run or the report holds. */
  protocol?: ProtocolDefinition;
}

const drawings = new Map<string, ReturnType<typeof drawCharts>>();

/** A large chart takes seconds to lay out, and a page may be loaded many times. */
function drawOnce(outlines: unknown): ReturnType<typeof drawCharts> {
  const key = JSON.stringify(outlines);
  const drawing = drawings.get(key) ?? drawCharts(outlines);
  drawings.set(key, drawing);
  return drawing;
}

/** The subject's records as the page reads them: each changed chart comes before its first use. */
export async function* withCharts(
  subject: Subject,
  { protocol }: ChartOptions,
  follow?: AbortSignal,
): AsyncGenerator<(JournalRecord | Extract<Line, { charts: unknown }>)[]> {
  const given = protocol ? await changedCharts(protocol) : 'charts' in subject && subject.charts;
  let waiting = given ? [given] : [];

  for await (const records of 'run' in subject ? subject.run.commits(follow) : [subject.commits]) {
    if (!protocol) waiting.push(...records.map(chartsIn).filter((charts) => charts !== undefined));

    const drawn = await Promise.all(waiting.map(drawOnce));
    waiting = [];
    yield [...drawn.map((charts) => ({ charts })), ...records];
  }
}
