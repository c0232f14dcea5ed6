import { nameOf } from '../names.ts';
import { type Reading, total } from '../reading.ts';

export function readVitest(lines: string[]): Reading {
  const failures: string[] = [];
  // How often a stray error fires depends on timing, so each file counts once.
  const strayErrors = new Set<string>();
  let [inFailures, stoppedEarly] = [false, false];
  for (const line of lines) {
    if (/^⎯+ Failed (?:Suites|Tests) /.test(line)) inFailures = true;
    const name = inFailures && /^ FAIL {2}(.*?)(?: \[ [^[]* \])?$/.exec(line)?.[1];
    if (name) failures.push(name);

    if (/^Vitest caught \d+ unhandled error/.test(line)) strayErrors.add('');
    const origin = /^This error originated in "([^"]*)"/.exec(line)?.[1];
    if (origin) strayErrors.add(origin);

    const [, counts, files] = /^ Test Files {2}(.*)\((\d+)\)$/.exec(line) ?? [];
    if (counts === undefined) continue;
    inFailures = false;
    // After a bail, the files with a result do not add up to the total.
    if (total(counts.split('|'), /(\d+)/) < Number(files)) stoppedEarly = true;
  }
  // The name without a file stays, so that mending one file's error never brings a new name.
  for (const file of strayErrors) failures.push(nameOf(file, 'unhandled error'));
  return { failures, passed: total(lines, /^ {6}Tests {2}.*?\b(\d+) passed/), stoppedEarly };
}
