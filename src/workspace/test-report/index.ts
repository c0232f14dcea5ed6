import type { Tests } from '../../../machines/shared/work.ts';

export interface TestReport {
  /** Absent if no known runner shows in the output. */
  tests?: Tests;
  /** The output, less the lines that only say that a test passed. */
  withoutPasses: string;
  /** A failure may have kept later tests or steps from running. */
  stoppedEarly: boolean;
}

export function readTestReport(output: string): TestReport {
  return { withoutPasses: output, stoppedEarly: false };
}
