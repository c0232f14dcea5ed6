import { headline } from '../../machines/shared/text.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { FIRST_PARTICIPANTS, labelOf, Sequence } from './sequence.ts';

/** Mermaid widens a column to its longest label. */
const LONGEST_LABEL = 64;

/**
 * Mermaid reads markup, directives, formulas, comments and a second statement out of a label. So
 * all is written by its number but letters, digits and a few marks that begin none of those.
 * The ligature is its own stand-in for an ampersand.
 */
function escaped(text: string): string {
  return text.replace(
    /[^\p{L}\p{N} .,:…'?!/()_-]|:(?! )|ﬂ/gu,
    (mark) => `#${mark.codePointAt(0)};`,
  );
}

/** A sequence diagram, in lines that can be printed as the records come. */
export async function* sequenceLines(
  batches: AsyncIterable<JournalRecord[]> | Iterable<JournalRecord[]>,
  task?: string,
): AsyncGenerator<string> {
  const sequence = new Sequence();

  // A name could be one of Mermaid's own words, such as `end`.
  const ids = new Map<string, string>();
  function* introduce(names: readonly string[]) {
    for (const name of names) {
      if (ids.has(name)) continue;
      ids.set(name, `p${ids.size + 1}`);
      yield `  participant ${ids.get(name)} as ${escaped(name)}`;
    }
  }

  yield 'sequenceDiagram';
  yield* introduce(FIRST_PARTICIPANTS);

  for await (const records of batches) {
    for (const exchange of records.flatMap((record) => sequence.apply(record))) {
      if (task !== undefined && !exchange.tasks.includes(task)) continue;

      const { from, to, isMail } = exchange;
      yield* introduce([from, to ?? from]);

      const label = escaped(headline(labelOf(exchange), LONGEST_LABEL));
      yield to === undefined
        ? `  Note over ${ids.get(from)}: ${label}`
        : `  ${ids.get(from)}${isMail ? '->>' : '-->>'}${ids.get(to)}: ${label}`;
    }
  }
}
