import { type Reading, total } from '../reading.ts';

export const PYTEST_TOTALS =
  /^(?:=+ )?(?:no tests ran|\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?))(?:, \d+ [a-z ]+)* in [\d.]+s\b/;

export function readPytest(lines: string[]): Reading {
  const failures: string[] = [];
  const ofThisRun = () => ({ FAILURES: [] as string[], ERRORS: [] as string[] });
  let [listed, headings] = [ofThisRun(), ofThisRun()];
  let section = '';

  for (const line of lines) {
    if (line.startsWith('ImportError while loading conftest ')) failures.push('conftest.py');
    section = /^=+ (\S.*) =+$/.exec(line)?.[1] ?? section;
    if (section === 'FAILURES' || section === 'ERRORS') {
      const heading = /^_+ (?!_ )(.*) _+$/.exec(line)?.[1];
      if (heading) headings[section].push(heading);
    } else if (section === 'short test summary info') {
      const [, kind, rest] = /^(FAILED |ERROR |SUBFAILED)(\S.*)/.exec(line) ?? [];
      if (rest) listed[kind === 'ERROR ' ? 'ERRORS' : 'FAILURES'].push(withoutMessage(rest));
    }
    if (!PYTEST_TOTALS.test(line)) continue;
    // Only the summary names the file, but `-r` can leave either kind out of it.
    for (const kind of ['FAILURES', 'ERRORS'] as const) {
      for (const name of (listed[kind].length ? listed : headings)[kind]) failures.push(name);
    }
    [listed, headings, section] = [ofThisRun(), ofThisRun(), ''];
  }
  const totals = lines.filter((line) => PYTEST_TOTALS.test(line));
  return { failures, passed: total(totals, /\b(\d+) passed/) };
}

/** A dash starts the message, unless it is among the parameters in brackets. */
function withoutMessage(entry: string): string {
  const dash = entry.indexOf(' - ');
  if (dash < 0) return entry;
  const before = entry.slice(0, dash);
  if (before.lastIndexOf('[') <= before.lastIndexOf(']')) return before;
  const end = entry.indexOf('] - ', dash);
  return end < 0 ? entry : entry.slice(0, end + 1);
}
