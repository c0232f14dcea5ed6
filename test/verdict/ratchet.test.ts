import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { exitCodeOf } from '../../src/index.ts';
import { complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { tempDir } from '../support/repo.ts';
import { mailOf } from '../support/script.ts';
import { addFile, breakSum, expects, OLD_FAILURE, SUM, SUMS, solo, testOf } from './support.ts';

const RED = { ...SUMS, ...OLD_FAILURE };
const mendSum = [write('sum.js', SUM), ...addFile];

describe('guarantee 24: no merge adds a failing test, even to a red base', () => {
  test.each([
    ['breaks a passing test', breakSum, /fail with your work: ".*adds"/],
    ['cannot be loaded', write('sum.js', 'this is not javascript('), /adds/],
  ])('work that %s goes back', async (_, change, words) => {
    const { status, handIns, show } = await solo([[change, complete()], mendSum], RED);

    expect(handIns[0].text).toMatch(words);
    expect([show('sum.js'), status.tasks[0].state]).toEqual([SUM.trim(), 'completed']);
  });

  test('a suite that stops running is worse, not better', async () => {
    const files = { ...RED, 'check.sh': '[ -f off ] || node --test\n' };
    const { status, handIns } = await solo([[write('off', ''), complete()], [complete()]], files);

    expect(handIns[0].text).toContain('no longer run');
    expect(status.changed).toBe(false);
  });

  test('inherited failures alone go to the Lead once, exit with 6, and can be landed', async () => {
    const team = await solo([addFile], RED, { check: 'cd . && node --test' });
    const { status, repo, cli } = team;
    const told = mailOf(team, 'lead').map(({ content }) => content);

    expect([status.outcome, exitCodeOf(status), status.unchecked]).toEqual(['inherited', 6, []]);
    expect(told.filter((text) => text.includes('only in inherited tests'))).toHaveLength(1);
    expect(told[0]).toMatch(/already failed.*Failing: ".*was always broken"/s);
    expect(told.join()).not.toMatch(/ok \d+ - adds|✔ adds/);

    repo.commit({ 'newer.txt': 'Forces another check.\n' });
    expect((await exits(0, cli('land'))).stdout).toMatch(
      /inherited from the base: .*was always broken/,
    );
  });

  test('`land` refuses a failure that is not inherited', async () => {
    const { repo, cli } = await solo([addFile], RED);
    repo.commit({ 'test/newer.test.js': testOf('newer', expects(1)) });

    await exits(1, cli('land'));
  });

  test('a test that fails in only one of the two runs on the base is not inherited', async () => {
    const log = join(tempDir(), 'log');
    const check = `echo >> ${log}; [ $(wc -l < ${log}) != 2 ] || echo 'module.exports = () => 9' > sum.js; node --test`;
    const { status } = await solo([[breakSum, complete()]], RED, { check, taskTries: 1 });

    expect([status.changed, status.failing.length, status.flakes.length]).toEqual([false, 1, 1]);
  });

  test('a red base that is mended ends as done', async () => {
    const mend = write('sum.js', 'module.exports = (a, b) => a + b;\n');
    const { status } = await solo([[mend, complete()]], {
      ...SUMS,
      'sum.js': 'module.exports = () => 0;',
    });

    expect(status.outcome).toBe('done');
  });

  test.each([
    ['output that names no test', 'echo Broken.; exit 1', 'failed'],
    ['a step that the failure kept from running', 'node --test && test ! -f a.txt', 'inherited'],
    ['such a step in a script', 'sh steps.sh', 'inherited'],
  ])('with %s, everyone is told that the merge is unchecked', async (_, check, outcome) => {
    const team = await solo(
      [addFile],
      { ...RED, 'steps.sh': 'set -e\nnode --test\nnode --check sum.js\n' },
      { check },
    );
    const [result] = team.events('task_result');

    expect([team.status.outcome, team.status.unchecked]).toEqual([outcome, ['a']]);
    expect(result.result).toContain('unchecked');
    expect(mailOf(team, 'lead').find(({ type }) => type === 'result').content).toContain(
      'unchecked',
    );
    expect((await exits(0, team.cli('status'))).stdout).toMatch(/Merged +unchecked/);
  });

  test('work that is undone no longer counts as unchecked', async () => {
    const { cli } = await solo([addFile], RED, { check: 'echo Broken.; exit 1' });
    await cli('undo', 'a').ended;
    const { stdout } = await exits(0, cli('status', '--json'));

    expect(JSON.parse(stdout)).toMatchObject({ tasks: [{ state: 'cancelled' }], unchecked: [] });
  });
});
