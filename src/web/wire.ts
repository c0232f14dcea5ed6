import type { JournalRecord, Outline } from '../views/index.ts';

/** What the server, or an exported file, tells the page. */

/** A counterexample from the model checker, apart from its records. */
export interface Counterexample {
  scenario: string;
  invariant: string;
  message: string;
  /** One for each record. */
  labels: string[];
}

/** The first line of the stream. */
export interface Opening {
  counterexample: Counterexample | null;
  canAct: boolean;
  canInspect: boolean;
}

export type Charts = Record<string, Outline & { svg: string }>;

/** The page reads a run as JSON Lines. */
export type Line =
  | JournalRecord
  | { opening: Opening }
  /** The charts in which the subject's protocol differs from the built-in one. */
  | { charts: Charts }
  /** All that the journal held has been sent. What follows is happening now. */
  | { caughtUp: true }
  | { failure: string };

/** What the document itself holds. Only an exported one holds anything of a run. */
export interface Embedded {
  charts: Charts;
  /** The stream, gzipped and in base64, and each diff under its range. */
  archive?: { stream: string; diffs: Record<string, string> };
}

export function rangeOf({ from, to }: { from: string; to: string }): string {
  return `${from}..${to}`;
}
