import { readCargo } from './formats/cargo.ts';
import { readGo } from './formats/go.ts';
import { readJest } from './formats/jest.ts';
import { readMocha } from './formats/mocha.ts';
import { readNodeSpec } from './formats/node-spec.ts';
import { PYTEST_TOTALS, readPytest } from './formats/pytest.ts';
import { readSurefire } from './formats/surefire.ts';
import { readTap } from './formats/tap.ts';
import { readUnittest } from './formats/unittest.ts';
import { readVitest } from './formats/vitest.ts';
import type { Reading } from './reading.ts';

interface Runner {
  /** The runner ran if each of these matches a line. Until then, none of the rest applies. */
  signs: RegExp[];
  /** A line that only says that tests passed. */
  pass?: RegExp;
  /** A line that says that a failure ended the run. */
  stop?: RegExp;
  read(lines: string[]): Reading;
}

export const RUNNERS: Runner[] = [
  {
    signs: [/^(?:TAP version \d+|1\.\.\d+)$/, /^ *(?:not )?ok(?: \S|$)|^Bail out!/],
    stop: /^ *Bail out!/,
    read: readTap,
  },
  { signs: [/^ℹ tests \d+$/], pass: /^ *✔ .*ms\)$/, read: readNodeSpec },
  {
    signs: [/^Test Suites: .*\d total$/],
    pass: /^ ?PASS |^ +[✓√] /,
    stop: /^Test Suites: \d+ failed, .* of \d+ total$/,
    read: readJest,
  },
  { signs: [/^ Test Files {2}\S/], pass: /^ +✓ /, read: readVitest },
  {
    signs: [/^ {2}\d+ passing \(\d+\w+\)$|^ Exception during run: /],
    pass: /^ +[✔✓] /,
    stop: /^ Exception during run: |^ +\d+\) "(?:before all|before each|after each)" hook/,
    read: readMocha,
  },
  {
    signs: [new RegExp(`${PYTEST_TOTALS.source}|^ImportError while loading conftest `)],
    pass: /^[^\s:]+::.* PASSED(?: +\[ *\d+%\])?$|^(?:\[gw\d+\] \[ *\d+%\] )?PASSED \S|^(?:\S+\.py )?\.+ +\[ *\d+%\]$/,
    stop: /^!+ (?:Interrupted|stopping after|xdist)|^ImportError while loading conftest /,
    read: readPytest,
  },
  { signs: [/^Ran \d+ tests? in [\d.]+s$/], pass: / \.\.\. ok$/, read: readUnittest },
  {
    signs: [/^(?:ok {2}|FAIL)\t\S+(?:\t| \[)/],
    pass: /^ok {2}\t|^ *--- PASS: |^PASS$/,
    stop: /^(?:panic|fatal error): /,
    read: readGo,
  },
  {
    signs: [
      /^test result: (?:ok|FAILED)\. |^error: (?:test failed, to rerun|could not compile \S+ \((?:test "|lib test|bin \S+ test))/,
    ],
    pass: /^test .* \.\.\. ok$/,
    stop: /^error: could not compile /,
    read: readCargo,
  },
  {
    signs: [
      /^(?:\[\w+\] )?Tests run: \d+, Failures: |^\[ERROR\] Failed to execute goal \S+(?::testCompile |-surefire-)/,
    ],
    pass: /^(?:\[INFO\] )?Tests run: \d+, Failures: 0, Errors: 0, Skipped: 0, Time/,
    stop: /^\[INFO\] .*\. SKIPPED$|^\[ERROR\] COMPILATION ERROR|^\[ERROR\] Crashed tests:/,
    read: readSurefire,
  },
];
