import { nameOf, withoutFolder } from '../names.ts';
import { type Reading, total } from '../reading.ts';
import { Outline } from './outline.ts';

const RESULT = /^( *)([✔✖⚠﹣]) (.*?)(?: \([\d.]+ms\)( # .*)?| (# (?:TODO|SKIP)))?$/;

interface Failure {
  suites: string[];
  title: string;
  childFailed: boolean;
  file?: string;
}

/** Each failure shows twice: under its suites as it happens, and under its file at the end. */
export function readNodeSpec(lines: string[]): Reading {
  const all: Failure[] = [];
  const passLines: number[] = [];
  const outline = new Outline();
  /** By the text of the line, whose duration tells equal titles apart. */
  const awaitingFile = new Map<string, { failures: Failure[]; next: number }>();
  const listed = new Set<Failure>();
  let unfinished: Failure[] = [];

  lines.forEach((line, index) => {
    if (line.startsWith('ℹ tests ')) {
      for (const failure of unfinished) all.push(failure);
      unfinished = [];
    }
    const suite = /^( *)▶ (.*)/.exec(line);
    if (suite) outline.open({ indent: suite[1]?.length ?? 0, name: suite[2] ?? '', index });
    const [, indent = '', mark, title = '', note, bareNote] = RESULT.exec(line) ?? [];
    if (!mark || line === '✖ failing tests:') return;

    const text = line.trimStart();
    const same = awaitingFile.get(text) ?? { failures: [], next: 0 };
    const file = /^test at (.*):\d+:\d+$/.exec(lines[index - 1] ?? '')?.[1];
    if (file) {
      const failure = same.failures[same.next++];
      if (failure) listed.add(Object.assign(failure, { file: withoutFolder(file) }));
      return;
    }
    const failed = mark === '✖' && !note && !bareNote;
    const { heading, childFailed } = outline.close(indent.length, failed);
    if (heading && mark === '✔') passLines.push(heading.index);
    if (!failed) return;
    const failure = { suites: outline.names, title, childFailed };
    same.failures.push(failure);
    awaitingFile.set(text, same);
    unfinished.push(failure);
  });

  // What follows the last totals, such as a linter's `✖ 3 problems`, is not this runner's.
  const failures = all
    .filter((failure) => listed.has(failure) || !failure.childFailed)
    .map(({ file, suites, title }) => {
      const isFile = file && (title === file || title.endsWith(`/${file}`));
      return isFile ? file : nameOf(file, ...suites, title);
    });
  return { failures, passed: total(lines, /^ℹ pass (\d+)$/), passLines };
}
