import type { Tests } from '../../../machines/shared/work.ts';
import { stable } from './names.ts';
import { RUNNERS } from './runners.ts';
import { mayStopEarly, splitByPackage } from './scripts.ts';

export interface TestReport {
  /** Absent if no known runner shows in the output. */
  tests?: Tests;
  /** The output, less the lines that only say that a test passed. */
  withoutPasses: string;
  /** A failure may have kept later tests or steps from running. */
  stoppedEarly: boolean;
}

/** Patterns see no more of a line than this, which bounds the cost of each. */
const LINE_LIMIT = 1000;

/** Reads the merged output of a check, which may hold several runners and packages. */
export function readTestReport(output: string): TestReport {
  const whole = output.split('\n');
  const clipped = whole.map((line) => line.slice(0, LINE_LIMIT).trimEnd());
  const dropped = new Set<number | undefined>();
  let tests: Tests | undefined;
  let stoppedEarly = mayStopEarly(clipped);

  for (const { name, lines, positions } of splitByPackage(clipped)) {
    const has = (pattern: RegExp) => lines.some((line) => pattern.test(line));
    for (const runner of RUNNERS.filter(({ signs }) => signs.every(has))) {
      const reading = runner.read(lines);
      tests ??= { failures: [], passed: 0 };
      tests.passed += reading.passed;
      for (const failure of reading.failures) {
        tests.failures.push(stable(name ? `${name}: ${failure}` : failure));
      }
      if (reading.stoppedEarly || (runner.stop && has(runner.stop))) stoppedEarly = true;
      for (const index of reading.passLines ?? []) dropped.add(positions[index]);
      lines.forEach((line, index) => {
        if (runner.pass?.test(line)) dropped.add(positions[index]);
      });
    }
  }

  tests?.failures.sort();
  const withoutPasses = whole.filter((_, position) => !dropped.has(position)).join('\n');
  return { ...(tests && { tests }), withoutPasses, stoppedEarly };
}
