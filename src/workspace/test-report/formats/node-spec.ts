import { isFile, nameOf, withoutFolder } from '../names.ts';
import { type Reading, total } from '../reading.ts';
import { withLateErrors } from './late-errors.ts';
import { Outline } from './outline.ts';

const RESULT = /^( *)([✔✖⚠﹣]) (.*?)(?:( \([\d.]+ms\))( # .*)?| (# (?:TODO|SKIP)))?$/;

interface Failure {
  suites: string[];
  title: string;
  /** False for a parent of a failure or a linter's `✖ 3 problems`, unless the summary lists it. */
  counts: boolean;
  path?: string;
}

/** Each failure shows twice: under its suites as it happens, and under its file in a summary. */
export function readNodeSpec(lines: string[]): Reading {
  const found: Failure[] = [];
  const passLines: number[] = [];
  const outline = new Outline();
  /** By the text of the line, whose duration tells equal titles apart. */
  const byText = new Map<string, Failure[]>();

  lines.forEach((line, index) => {
    const suite = /^( *)▶ (.*)/.exec(line);
    if (suite) outline.open({ indent: suite[1]?.length ?? 0, name: suite[2] ?? '', index });
    const [, indent = '', mark, title = '', time, note, bareNote] = RESULT.exec(line) ?? [];
    if (!mark) return;
    const failed = mark === '✖' && !note && !bareNote;
    const text = line.trimStart();
    const same = byText.get(text) ?? [];

    const path = /^test at (.*):\d+:\d+$/.exec(lines[index - 1] ?? '')?.[1];
    if (path) {
      const earlier = same.shift();
      if (earlier) Object.assign(earlier, { path, counts: true });
      else if (failed) found.push({ suites: [], title, path, counts: true });
      return;
    }
    const { heading, childFailed } = outline.close(indent.length, failed);
    if (heading && mark === '✔') passLines.push(heading.index);
    if (!failed) return;
    const failure = { suites: outline.names, title, counts: !!time && !childFailed };
    found.push(failure);
    same.push(failure);
    byText.set(text, same);
  });

  const failures = found
    .filter(({ counts }) => counts)
    .map(({ path, suites, title }) =>
      nameOf(path && withoutFolder(path), ...suites, path && isFile(title, path) ? '' : title),
    );
  return {
    failures: withLateErrors(failures, lines),
    passed: total(lines, /^ℹ pass (\d+)$/),
    passLines,
  };
}
