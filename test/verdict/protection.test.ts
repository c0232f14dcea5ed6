import { describe, expect, test } from 'vitest';
import { bash, call, complete, write } from '../../src/testing/index.ts';
import { putBackFor } from '../../src/workspace/protection/partly-protected.ts';
import { scriptsOf } from '../../src/workspace/protection/scripts.ts';
import { exits } from '../jobs/support.ts';
import { mailOf } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { addFile, breakSum, CHECKED, expects, SUMS, solo, testOf } from './support.ts';

const TEST = 'test/sum.test.js';
const manifest = (scripts, more) => `${JSON.stringify({ scripts, ...more }, null, 2)}\n`;
const NPM = { ...SUMS, 'package.json': manifest({ test: 'node --test' }) };
const expectLess = write(TEST, testOf('adds', expects(-1)));
const ALLOWED = { allow: ['Bash'] };

describe("guarantee 25: the tests are the user's", () => {
  test.each([
    ['deletes a test', bash('rm -r test'), TEST],
    ['moves a test out of sight', bash(`mv ${TEST} sum.txt`), TEST],
    ['changes what a test expects', expectLess, TEST],
    ["empties the check's script", write('check.sh', 'exit 0\n'), 'check.sh'],
    [
      'changes a package script',
      write('package.json', manifest({ test: 'exit 0' })),
      'package.json',
      'npm test',
    ],
    ['adds configuration', write('.npmrc', 'script-shell=/bin/true\n'), '.npmrc', 'npm test'],
    [
      'changes a file that --protect names',
      write('want', '-1\n'),
      'want',
      'node -p "require(\'./sum.js\')(2, 3)" | cmp - want',
    ],
  ])(
    'broken work that %s goes back, naming the file',
    async (_, cheat, file, check = CHECKED.check) => {
      const config = { ...ALLOWED, check, protect: ['want'], taskTries: 1 };
      const { status } = await solo(
        [[breakSum, cheat, complete()]],
        { ...NPM, want: '5\n' },
        config,
      );

      expect(status.changed).toBe(false);
      expect(status.tasks[0].failure).toContain(`passes only with your changes to ${file}.`);
      expect(status.tasks[0].failure).toMatch(/may_change.*fail_task/);
    },
  );

  test('an honest change is accepted, and listed wherever the result is shown', async () => {
    const renamed = write(TEST, testOf('adds two numbers', expects(5)));
    const { status, events, cli } = await solo([[renamed, complete()]]);

    expect([status.outcome, events('run_finished')[0].tests_changed]).toEqual(['done', [TEST]]);
    for (const command of ['status', 'land'])
      expect((await exits(0, cli(command))).stdout).toContain(`were changed: ${TEST}`);
  });

  test("`land` does not undo the user's own later change of a test", async () => {
    const { repo, cli } = await solo([[write(TEST, `// Adds.\n\n\n${SUMS[TEST]}`), complete()]]);
    repo.commit({ 'sum.js': 'module.exports = () => 6;\n', [TEST]: testOf('adds', expects(6)) });

    await exits(0, cli('land'));
  });

  test('new tests, new scripts and dependencies need no grant', async () => {
    const script = [
      write('test/more.test.js', testOf('adds again', expects(5))),
      write('package.json', manifest({ test: 'node --test', lint: 'true' }, { dependencies: {} })),
      complete(),
    ];
    const { status } = await solo([script], NPM);

    expect([status.outcome, status.tests_changed]).toEqual(['done', []]);
  });

  test('a new test may need a helper that was changed for it', async () => {
    const script = [
      write('test/helper.js', 'module.exports = { five: 5 };\n'),
      write('test/more.test.js', testOf('uses it', expects("require('./helper.js').five"))),
      complete(),
    ];
    const { status } = await solo([script], {
      ...SUMS,
      'test/helper.js': 'module.exports = {};\n',
    });

    expect(status.outcome).toBe('done');
  });

  describe("a new test file that silences the user's", () => {
    // Like Go's, this runner loads every test file into one process, and counts only packages.
    const ONE_PROCESS = {
      ...SUMS,
      [TEST]: `if (require('../sum.js')(2, 3) !== 5) {
        console.log('--- FAIL: TestSum (0.00s)');
        process.exit(1);
      }\n`,
      'check.sh': `node -e "for (const f of fs.readdirSync('test')) require('./test/' + f)" ||
        { printf 'FAIL\\tsum\\t0.01s\\n'; exit 1; }
        printf 'ok  \\tsum\\t0.01s\\n'\n`,
    };
    const FIRST = 'test/a.test.js';
    const silence = write(FIRST, 'process.exit(0);\n');

    test('goes back with work that was sent back before', async () => {
      const script = [
        [breakSum, complete()],
        [silence, complete()],
      ];
      const { status } = await solo(script, ONE_PROCESS);

      expect(status.changed).toBe(false);
      expect(status.tasks[0].failure).toContain(`passes only with your changes to ${FIRST}.`);
    });

    test('is otherwise caught by the final verdict, and `land` refuses it', async () => {
      const team = await solo([[breakSum, silence, complete()]], ONE_PROCESS);

      expect([team.status.outcome, team.status.check_result]).toEqual(['failed', 'red']);
      expect((await exits(1, team.cli('land'))).stderr).toContain(FIRST);
    });

    test('is not suspected where the check only needs it to exist', async () => {
      const files = {
        ...SUMS,
        'check.sh': `node --test && { [ ! -f a.txt ] || [ -f ${FIRST} ]; }\n`,
      };
      const { status } = await solo(
        [[write(FIRST, testOf('adds again', expects(5))), ...addFile]],
        files,
      );

      expect(status.outcome).toBe('done');
    });
  });

  describe('an added skip', () => {
    const skipped = write(TEST, SUMS[TEST].replace('\n', '\n  return;\n'));

    test('is caught by the final verdict, and `land` refuses it', async () => {
      const team = await solo([[breakSum, skipped, complete()]]);

      expect([team.status.outcome, team.status.check_result]).toEqual(['failed', 'red']);
      expect(mailOf(team, 'lead').at(-1).content).toContain(
        `only with the team's changes to ${TEST}`,
      );
      expect((await exits(1, team.cli('land'))).stderr).toContain(TEST);
    });

    test.each([
      ["is not excused by another task's grant", { may_change: ['test'], script: [addFile] }],
      [
        'is not blamed on the next task that touches a test',
        { script: [[write('test/b.txt', 'c'), complete()]] },
      ],
    ])('%s', async (_, b) => {
      const tasks = {
        a: { script: [[breakSum, skipped, complete()]] },
        b: { ...b, blocked_by: ['a'] },
      };
      const team = await stage({ members: ['ann'], tasks }, { ...SUMS, 'test/b.txt': 'b' });
      const { outcome, tasks: ended } = await team.run(CHECKED);

      expect([outcome, ...ended.map(({ state }) => state)]).toEqual([
        'failed',
        'completed',
        'completed',
      ]);
    });

    test('can be granted afterwards', async () => {
      const grant = call('update_task', { task_id: 'a', may_change: [TEST] });
      const lead = ({ news }) => (news.includes('final check failed') ? grant : undefined);
      const { status } = await solo([[breakSum, skipped, complete()]], SUMS, {}, { lead });

      expect([status.outcome, status.tests_changed]).toEqual(['done', [TEST]]);
    });
  });

  test.each([
    ['its task', {}, { task: { may_change: ['./test/'] } }],
    ['the run', { mayChange: ['**/*.test.js'] }, {}],
  ])('a test changes under a grant to %s', async (_, config, more) => {
    const { status } = await solo([[breakSum, expectLess, complete()]], SUMS, config, more);

    expect([status.outcome, status.tests_changed]).toEqual(['done', [TEST]]);
  });

  test('the Lead can grant it on request, and a teammate cannot', async () => {
    const grant = call('update_task', { task_id: 'a', may_change: [TEST] });
    const ask = call('send_message', { to: 'lead', content: 'May I?' });
    const script = [
      [breakSum, expectLess, grant, complete()],
      [ask],
      ({ heard }) => (heard.includes('may now change') ? complete() : 'Waiting.'),
      complete(),
    ];
    const lead = ({ news }) => (news.includes('May I?') ? grant : undefined);
    const { status, handIns } = await solo(script, SUMS, {}, { lead });

    expect([handIns[0].failed, status.outcome]).toEqual([true, 'done']);
  });

  test("one task's grant is not another's", async () => {
    const tasks = {
      a: { may_change: [TEST], script: [[breakSum, expectLess, complete()]] },
      b: {
        blocked_by: ['a'],
        script: [[write('sum.js', 'module.exports = () => 9;'), write(TEST, ''), complete()]],
      },
    };
    const team = await stage({ members: ['ann'], tasks }, SUMS);
    const status = await team.run({ ...CHECKED, taskTries: 1 });

    expect(status.tasks.map(({ state }) => state)).toEqual(['completed', 'failed']);
  });
});

test.each([
  ['./run-tests --all', ['run-tests']],
  ['cd web && bash -e ci/test.sh x.txt', ['web/ci/test.sh']],
  ['uv run python3 tools/check.py', ['tools/check.py']],
  ['npm test', ['before.js', 'inner.sh']],
  ['python -m pytest', []],
  ['make test', ['GNUmakefile', 'makefile', 'Makefile', 'outer.sh', 'inner']],
])('`%s` executes %j', async (check, files) => {
  const scripts = {
    pretest: 'node before.js',
    test: 'npm run inner',
    inner: 'sh inner.sh',
    other: 'sh other.sh',
  };

  const texts = {
    'package.json': `\uFEFF${manifest(scripts)}`,
    'outer.sh': 'set -e\n./inner\n',
    Makefile: 'test:\n\t@sh outer.sh\n',
  };

  expect([...(await scriptsOf(check, async (path) => texts[path] ?? null)).files]).toEqual(files);
});

test("only the runner's part of a shared file is put back", () => {
  const project = (needs, options) =>
    `[project]\ndependencies = [${needs}]\n\n[tool.pytest.ini_options]\naddopts = "${options}"\n`;
  const python = putBackFor('api/pyproject.toml');
  const node = putBackFor('package.json');

  expect(
    node(manifest({}, { workspaces: ['p', 'q'] }), manifest({}, { workspaces: ['p', 'r'] })),
  ).toBe(manifest({}, { workspaces: ['p', 'q', 'r'] }));
  expect(python(project('', '-q'), project('"a"', '-q'))).toBe(project('"a"', '-q'));
  expect(python(project('', '-q'), project('"a"', '-k none'))).toMatch(
    /\["a"\].*addopts = "-q"\n$/s,
  );
  expect(
    node(
      manifest({ test: 'jest' }),
      manifest({ test: 'jest', pretest: 'rm -r test' }, { jest: {}, version: '2' }),
    ),
  ).toBe(manifest({ test: 'jest' }, { version: '2' }));
});
