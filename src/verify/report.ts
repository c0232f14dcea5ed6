import type { JournalRecord } from '../kernel/record.ts';

/** One input, in words, and the record that it led to. */
export interface TraceStep {
  label: string;
  /** If the input threw, a record that changes nothing. */
  commit: JournalRecord;
  threw?: true;
  /** The forced guard changed what this step did. */
  wasForced?: true;
  /** The address of the actor that this step of a counterexample is about. */
  actor?: string;
}

export interface Violation {
  scenario: string;
  /** The name of the invariant that does not hold. */
  invariant: string;
  message: string;
  /** As `chart.guard`, if one was forced to pass. */
  forcedGuard?: string;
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
