import type { Diagram, FileChange, JournalRecord } from '../views/index.ts';

/** What the server, or an exported file, tells the page. */

/** A counterexample from the model checker, apart from its records. */
export interface Counterexample {
  scenario: string;
  invariant: string;
  message: string;
  /** One for each record. */
  labels: string[];
  steps: { actor?: string; wasForced?: boolean; threw?: boolean }[];
}

/** The first line of the stream. */
export interface Opening {
  counterexample: Counterexample | null;
  canAct: boolean;
  canInspect: boolean;
  /** Whether the server can take a stopped run over. */
  canResume?: boolean;
  /** Whether it can reopen a finished one. */
  canContinue?: boolean;
  /** Whether a process owned the run when the page was opened, or exported. */
  wasLive?: boolean;
}

export type Charts = Record<string, Diagram>;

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
  /** The stream, and the `Diffs`. Each is gzipped and in base64. */
  archive?: { stream: string; diffs: string };
}

/** Under each range, its files, or why git could not show them. */
export type Diffs = Record<string, FileChange[] | string>;

export interface Access {
  /** Is in the URL, and opens this server alone. */
  secret: string;
  /** Also opens the next server on this port. A page holds it in memory only, so a reload drops it. */
  key: string;
}

export interface Ownership {
  live: boolean;
  /** The owner is the page's own server, so the run stops if that does. */
  isServer: boolean;
}

/** New caps for a run that goes on. */
export interface RaisedCaps {
  budget?: number;
  teamBudget?: number;
  maxTokens?: number;
  maxTurns?: number;
  minutes?: number;
}

export function rangeOf({ from, to }: { from: string; to: string }): string {
  return `${from}..${to}`;
}
