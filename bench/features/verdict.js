import { complete, write } from '../../dist/testing.js';
import { range } from '../support/figures.js';
import { commands } from '../support/growth.js';
import { pageTimes } from '../support/page.js';
import { withScriptedRun } from '../support/scripted-run.js';
import { uneven } from '../support/uneven.js';

const TESTS_A_FILE = 10;
const TASKS = 4;
const ONLY_INHERITED_FAILURES = 6;

/** The test files hold their own TAP, so that the time is not a test runner's. */
const CHECK = "echo 'TAP version 13'; cat test/*.test.js plan";

/** One test in twenty fails on the base. Each task rewrites a tenth of the test files, up to 50. */
function measure(count) {
  const { text } = uneven();
  const testOf = (n) =>
    n % 20 === 0
      ? `not ok ${n + 1} - case ${n} ${text(8)}\n  ---\n  error: ${text(30)}\n  ...\n`
      : `ok ${n + 1} - case ${n} ${text(8)}\n`;

  const tests = range(count / TESTS_A_FILE).map((file) => [
    `test/${String(file).padStart(5, '0')}.test.js`,
    `# Before\n${range(TESTS_A_FILE)
      .map((n) => testOf(file * TESTS_A_FILE + n))
      .join('')}`,
  ]);
  const files = { ...Object.fromEntries(tests), plan: `1..${count}\n` };

  const tasks = range(TASKS).map((task) => {
    const own = tests.filter((_, n) => n % 10 === task).slice(0, 50);
    const rewrites = own.map(([path, content]) => write(path, content.replace('Before', 'After')));
    return [`t${task}`, { script: [...rewrites, complete()] }];
  });
  const team = { members: ['ann', 'bob'], tasks: Object.fromEntries(tasks) };
  const flags = [`--check=${CHECK}; exit 1`];

  return withScriptedRun(
    { team, files, flags, exitCode: ONLY_INHERITED_FAILURES },
    async ({ ms, partitur, place }) => ({
      '`run`, red base and rewritten tests': ms,
      ...(await pageTimes(place, ['Checks'])),
      ...(await commands(partitur, ['status', 'land'])),
    }),
  );
}

export default { unit: 'tests', usual: 2_000, measure };
