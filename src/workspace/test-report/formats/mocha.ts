import { nameOf } from '../names.ts';
import { type Reading, total } from '../reading.ts';

export function readMocha(lines: string[]): Reading {
  const failures: string[] = [];
  let [announced, read] = [0, 0];
  lines.forEach((line, index) => {
    if (line.startsWith(' Exception during run: ')) failures.push('Mocha could not load the tests');
    const failing = /^ {2}(\d+) failing$/.exec(line);
    if (failing) [announced, read] = [Number(failing[1]), 0];
    const start = `  ${read + 1}) `;
    if (read === announced || !line.startsWith(start)) return;
    read++;

    // Each further part of the title is indented more, and the error less.
    const parts = [line.slice(start.length)];
    for (;;) {
      const next = lines[index + parts.length] ?? '';
      if (next.search(/\S/) !== 5 + 2 * parts.length) break;
      parts.push(next.trim());
    }
    // A hook is named after the test that it ran for, which changes as tests are added.
    const title = nameOf(...parts).replace(/:$/, '');
    failures.push(/"(?:before|after) \w+" hook/.test(title) ? withoutTest(title) : title);
  });
  return { failures, passed: total(lines, /^ {2}(\d+) passing \(/) };
}

function withoutTest(title: string): string {
  const hook = title.indexOf('" hook');
  return title.slice(0, hook) + title.slice(hook).replace(/ (?:for|in) ".*/, '');
}
