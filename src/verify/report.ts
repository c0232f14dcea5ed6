import type { JournalRecord } from '../kernel/record.ts';

/** One input, in words, and the record that it led to. */
export interface TraceStep {
  label: string;
  commit: JournalRecord;
}

export interface Violation {
  scenario: string;
  /** The name of the invariant that does not hold. */
  invariant: string;
  message: string;
  /** Whole from the run's first record: folding the records into a `World` replays it. */
  trace: TraceStep[];
}

export interface ScenarioReport {
  name: string;
  /** What the search was limited to, in words. */
  bounds: string[];
  states: number;
  transitions: number;
  /** Whether every state within the bounds was visited. */
  complete: boolean;
  violations: Violation[];
}

/** What `partitur verify --json` prints. */
export interface VerifyReport {
  states: number;
  transitions: number;
  complete: boolean;
  violations: Violation[];
  scenarios: Omit<ScenarioReport, 'violations'>[];
}
