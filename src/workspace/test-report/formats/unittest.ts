import { type Reading, total } from '../reading.ts';

const RULE = '='.repeat(70);

export function readUnittest(lines: string[]): Reading {
  const failures: string[] = [];
  const failedTests = new Set<string>();
  let passed = 0;
  lines.forEach((line, index) => {
    const name = /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (.*)/.exec(line)?.[1];
    if (name && (lines[index - 1] === RULE || line.startsWith('UNEXPECTED'))) {
      failures.push(name);
      // The totals count each subtest and class hook as a failure, but not as a test that ran.
      const isHook = /^(?:setUp|tearDown)(?:Class|Module) /.test(name);
      if (!isHook) failedTests.add(name.split(' ', 2).join(' '));
    }
    const ran = /^Ran (\d+) tests? in [\d.]+s$/.exec(line);
    if (!ran) return;
    const counts = (lines[index + 2] ?? '').split(',');
    const excused = total(counts, /(?:skipped|expected failures)=(\d+)/);
    passed += Math.max(0, Number(ran[1]) - excused - failedTests.size);
    failedTests.clear();
  });
  return { failures, passed };
}
