import { nameOf } from '../names.ts';
import type { Reading } from '../reading.ts';

/** Go names a package only after its tests. */
export function readGo(lines: string[]): Reading {
  const failures: string[] = [];
  const passLines: number[] = [];
  const progress = new Map<string, number[]>();
  let failed: string[] = [];
  let [passed, panicked] = [0, false];

  lines.forEach((line, index) => {
    const running = /^=== (?:RUN|PAUSE|CONT|NAME) +(\S+)$/.exec(line)?.[1];
    if (running && !progress.get(running)?.push(index)) progress.set(running, [index]);
    if (/^(?:panic|fatal error): /.test(line)) panicked = true;

    // A test's own output may lack its last newline, so the result can start anywhere.
    const [, result, test = ''] = /--- (PASS|FAIL): (\S+) \(\d/.exec(line) ?? [];
    if (result === 'PASS') {
      passed++;
      for (const at of progress.get(test)?.splice(0) ?? []) passLines.push(at);
    } else if (result) {
      // A parent comes just before the subtest that made it fail.
      if (test.startsWith(`${failed.at(-1)}/`)) failed.pop();
      failed.push(test);
    }

    const [, verdict, name] = /^(ok {2}|FAIL)\t(\S+)/.exec(line) ?? [];
    if (!name) return;
    if (verdict === 'FAIL') {
      if (panicked) failed.push('panic');
      if (failed.length === 0) failures.push(name);
      for (const test of failed) failures.push(nameOf(name, test));
    } else if (progress.size === 0 && !line.endsWith('[no tests to run]')) {
      // Without -v, the package is all that shows.
      passed++;
    }
    [failed, panicked] = [[], false];
    progress.clear();
  });
  return { failures, passed, passLines };
}
