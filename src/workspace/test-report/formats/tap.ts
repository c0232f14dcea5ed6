import { basename } from 'node:path';
import { isFile, nameOf, withoutFolder } from '../names.ts';
import { type Reading, total } from '../reading.ts';
import { withLateErrors } from './late-errors.ts';
import { Outline } from './outline.ts';

const POINT = /^( *)(not )?ok(?: \d+)?( -)?(?: (\S.*))?$/;
const PLAN = /^1\.\.(\d+)(?: #|$)/;

export function readTap(lines: string[]): Reading {
  const failures: string[] = [];
  const passLines: number[] = [];
  const outline = new Outline();
  let [passed, points, versions] = [0, 0, 0];
  let comment: string | undefined;

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const subtest = /^( *)# Subtest: (.*)/.exec(line);
    if (subtest) outline.open({ indent: subtest[1]?.length ?? 0, name: subtest[2] ?? '', index });
    else if (line.startsWith('# ')) comment = line.slice(2);
    else if (line.startsWith('TAP version ')) versions++;

    const point = POINT.exec(line);
    if (!point) continue;
    const [, indent = '', not, dash, text = ''] = point;
    const start = index;
    const yaml = yamlAfter(lines, index, indent);
    const field = (key: string) => fieldOf(yaml, `${indent}  ${key}: '`);
    index += yaml.length;
    if (!indent) points++;

    const isExcused = /(?:^|\s)#\s?(?:skip|todo\b)/i.test(text);
    const { heading, childFailed } = outline.close(indent.length, !!not && !isExcused);
    if (isExcused) continue;
    if (!not) {
      if (field('type') !== 'suite') passed++;
      if (heading) passLines.push(heading.index);
      for (let at = start; at <= index; at++) passLines.push(at);
      continue;
    }
    const cause = field('failureType');
    if (childFailed && (cause ?? 'subtestsFailed') === 'subtestsFailed') continue;
    const path = field('location')?.replace(/:\d+:\d+$/, '');
    const title = text.replace(/ # time=.*| in \d+ms$/, '');
    // Tape names a test in a comment. In other dialects a comment is a message, which varies.
    const group = versions > 0 && !dash && !heading ? comment : undefined;
    const own = path && isFile(title, path) ? undefined : title || 'unnamed test';
    const name = nameOf(path && withoutFolder(path), group, ...outline.names, own);
    failures.push(name.replaceAll('\\#', '#'));
  }

  const plans = lines.filter((line) => PLAN.test(line)).length;
  const stoppedEarly = versions > plans || points < total(lines, PLAN);
  if (stoppedEarly) failures.push('the TAP run did not finish');
  // The other names come from absolute paths, which keep no folder.
  const all = withLateErrors(failures, lines, basename);
  return { failures: all, passed, passLines, stoppedEarly };
}

/** The block is skipped as a whole, since an error's text in it may look like results. */
function yamlAfter(lines: string[], index: number, indent: string): string[] {
  const margin = `${indent}  `;
  if (lines[index + 1] !== `${margin}---`) return [];
  let end = index + 2;
  while (lines[end] === '' || lines[end]?.startsWith(margin)) {
    if (lines[end++] === `${margin}...`) break;
  }
  return lines.slice(index + 1, end);
}

function fieldOf(yaml: string[], start: string): string | undefined {
  return yaml.find((line) => line.startsWith(start))?.slice(start.length, -1);
}
