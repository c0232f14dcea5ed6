import { nameOf } from '../names.ts';
import { type Reading, total } from '../reading.ts';

export function readJest(lines: string[]): Reading {
  const failures: string[] = [];
  let file: string | undefined;
  let isRepeat = false;
  for (const line of lines) {
    if (line === 'Summary of all failing tests') isRepeat = true;
    if (line.startsWith('Test Suites: ')) [file, isRepeat] = [undefined, false];
    const header = /^ ?(PASS|FAIL) +(\S.*?)(?: \(\d[^()]*\))?$/.exec(line);
    if (header) file = header[1] === 'FAIL' ? header[2] : undefined;
    const title = /^ {2}● (\S.*)/.exec(line)?.[1];
    if (file && title && title !== 'Console' && !isRepeat) {
      failures.push(nameOf(file, ...title.split(' › ')));
    }
  }
  return { failures, passed: total(lines, /^Tests: .*?\b(\d+) passed, \d+ total$/) };
}
