import { nameOf } from '../names.ts';
import { type Reading, total } from '../reading.ts';

/** A target is named by the flags that rerun it, which cargo prints even when it is quiet. */
export function readCargo(lines: string[]): Reading {
  const failures: string[] = [];
  const uncompiled = new Set<string>();
  let list: string[] | undefined;
  let failed: string[] = [];
  let stoppedEarly = false;

  for (const line of lines) {
    // The last such list before the totals holds the names. An earlier one holds their output.
    if (line === 'failures:') list = [];
    else if (line.startsWith('    ')) list?.push(line.trim().replace(/ \(line \d+\)/, ''));
    else if (line.startsWith('test result: ')) {
      for (const name of list ?? []) failed.push(name);
      list = undefined;
    }

    const [, kind, target] = /^error: (\w+) failed, to rerun pass [`'](.*)[`']$/.exec(line) ?? [];
    if (target) {
      if (failed.length === 0) failures.push(nameOf(target, 'crash'));
      for (const name of failed) failures.push(nameOf(target, name));
      failed = [];
      stoppedEarly = kind === 'test' || target.startsWith('-p ');
    }
    // Only --no-fail-fast ends so.
    if (/^error: \d+ targets? failed:$/.test(line)) stoppedEarly = false;
    const crate = /^error: could not compile `([^`]+)`/.exec(line)?.[1];
    if (crate) uncompiled.add(`${crate} does not compile`);
  }
  const passed = total(lines, /^test result: \w+\. (\d+) passed/);
  return { failures: [...failures, ...failed, ...uncompiled], passed, stoppedEarly };
}
