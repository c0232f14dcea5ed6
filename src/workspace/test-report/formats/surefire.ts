import type { Reading } from '../reading.ts';

const TOTALS =
  /^Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$/;

export function readSurefire(lines: string[]): Reading {
  const failures: string[] = [];
  let [passed, suite] = [0, ''];
  for (const whole of lines) {
    const line = whole.replace(/^\[[A-Z]+\] /, '');
    const [run = 0, ...others] = TOTALS.exec(line)?.slice(1).map(Number) ?? [];
    passed += others.reduce((left, count) => left - count, run);

    if (line.startsWith('Tests run: ')) suite = / in (\S+)$/.exec(line)?.[1] ?? '';
    else if (/<<< (?:FAILURE|ERROR)!$/.test(line)) {
      const test = line.split(/(?: --)? Time elapsed/)[0]?.trim() ?? '';
      // Surefire 2 leaves the class out.
      failures.push(test.includes(suite) ? test : `${suite}.${test}`);
    }

    // A module can also fail with no failing test: it does not compile, or its JVM dies.
    const [, goal, module, reason = ''] =
      /^Failed to execute goal \S+:(\w+) \S+ on project ([^\s:]+):(.*)/.exec(line) ?? [];
    if (module && !reason.includes('There are test failures')) failures.push(`${module} > ${goal}`);
    if (line === 'Crashed tests:') failures.push('the test JVM crashed');
  }
  return { failures, passed };
}
