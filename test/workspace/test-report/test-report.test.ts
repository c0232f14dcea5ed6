import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readTestReport } from '../../../src/workspace/test-report/index.ts';
import { RECORDED } from './expected.ts';

const recorded = (name: string) =>
  readFileSync(new URL(`recorded/${name}.txt`, import.meta.url), 'utf8');
const read = (name: string) => readTestReport(recorded(name));
const failuresOf = (output: string) => readTestReport(output).tests?.failures;

describe.each(Object.entries(RECORDED))('%s', (runner, { green, red, failures, unloaded }) => {
  it('counts the passes of a green run, without skipped tests or expected failures', () => {
    expect(read(`${runner}/green`).tests).toEqual({ failures: [], passed: green });
  });

  it('names each failure of a red run', () => {
    expect(read(`${runner}/red`)).toMatchObject({
      tests: { failures, passed: red },
      stoppedEarly: false,
    });
  });

  it('gives the same names in another folder, with a test added before them', () => {
    const passed = runner === 'go' ? red : red + 1;
    expect(read(`${runner}/added`).tests).toEqual({ failures, passed });
  });

  it('names what fails to load', () => {
    const names = read(`${runner}/broken`).tests?.failures;
    expect(names?.filter((name) => !failures.includes(name))).toEqual([unloaded]);
  });

  it('reads CRLF', () => {
    const output = recorded(`${runner}/red`).replaceAll('\n', '\r\n');
    expect(readTestReport(output).tests).toEqual({ failures, passed: red });
  });

  it('reads lines that pnpm prefixes', () => {
    const output = `web test$ check\n${recorded(`${runner}/red`).replace(/^/gm, 'web test: ')}`;
    expect(failuresOf(output)).toEqual(failures.map((name) => `web: ${name}`));
  });

  it('keeps every failure when it drops the passes', () => {
    const left = failuresOf(read(`${runner}/red`).withoutPasses);
    expect(left).toEqual(expect.arrayContaining(failures));
  });

  it('is read the same before any runner, itself included', () => {
    for (const [other, next] of Object.entries(RECORDED)) {
      const { tests } = readTestReport(recorded(`${runner}/red`) + recorded(`${other}/red`));
      expect(tests, other).toEqual({
        failures: [...failures, ...next.failures].sort(),
        passed: red + next.red,
      });
    }
  });
});

describe('failures', () => {
  it.each(['node20-tap', 'node24-tap', 'node20-spec', 'node24-spec'])(
    'include late errors, hooks, timeouts and a parent with an error of its own, in %s',
    (runner) => {
      const names = ['both', 'both > child', 'quotes', 'setup', 'setup > never', 'slow'];
      expect(read(`${runner}/edges`).tests).toEqual({
        failures: ['a.test.mjs', ...names.map((name) => `a.test.mjs > ${name}`)],
        passed: 1,
      });
    },
  );

  it.each([
    ['jest/many', ['./a.test.js > totals']],
    ['vitest/unhandled', ['a.test.js > unhandled error', 'unhandled error']],
    ['cargo/crash', ['--test b > crash']],
    ['cargo/quiet', RECORDED.cargo.failures],
    ['mocha/dot', RECORDED.mocha.failures],
    ['maven/surefire2', RECORDED.maven.failures],
    ['pytest-q/deselected', []],
    [
      'pytest/no-summary',
      ['ERROR at setup of test_hooked', 'TestCart.test_totals', 'test_each[a - b]'],
    ],
    ['scripts/npm-workspaces', ['a: a.test.js > totals', 'b: a.test.js > totals']],
    ['scripts/pnpm-recursive', ['a: a.test.js > totals', 'b: a.test.js > totals']],
  ])('are named once each in %s', (name, failures) => {
    expect(read(name).tests?.failures).toEqual(failures);
  });

  it('include a panic', () => {
    expect(read('go/panic').tests?.failures).toContain('example.com/shop/b > panic');
  });

  it("leave out a linter's count", () => {
    const output = `✖ 3 problems (3 errors, 0 warnings)\n${recorded('node24-spec/green')}`;
    expect(failuresOf(output)).toEqual([]);
  });

  it('lose the folders and addresses among their parameters, but keep a route', () => {
    const output = '1..2\nnot ok 1 - reads [/a/b/c.json] <X at 0x7f3a>\nnot ok 2 - GET /a/b/c';
    expect(failuresOf(output)).toEqual(['GET /a/b/c', 'reads [c.json] <X>']);
  });
});

describe('stoppedEarly', () => {
  it.each([
    'cargo/bail',
    'go/panic',
    'jest/bail',
    'maven/modules',
    'pytest/bail',
    'pytest/broken',
    'scripts/npm-and',
    'scripts/pnpm-and',
    'scripts/pnpm-bail',
    'scripts/yarn-and',
    'tape/broken',
    'vitest/bail',
  ])('is true for %s', (name) => {
    expect(read(name).stoppedEarly).toBe(true);
  });

  it.each(['scripts/npm-workspaces', 'scripts/pnpm-recursive'])('is false for %s', (name) => {
    expect(read(name).stoppedEarly).toBe(false);
  });

  it('is false for quoted source code', () => {
    expect(readTestReport('> 3 | a && b\n>   assert run("a && b")').stoppedEarly).toBe(false);
  });
});

describe('withoutPasses', () => {
  it.each([
    ['node20-tap', /adds|opens/],
    ['node24-spec', /adds|opens/],
    ['jest-verbose', /PASS|✓/],
    ['vitest-verbose', /✓/],
    ['mocha', /✔/],
    ['pytest-v', /PASSED/],
    ['unittest-v', /test_adds/],
    ['go-v', /TestAdds|^ok/m],
    ['cargo', /adds/],
  ])('drops the passes of %s', (runner, pass) => {
    expect(recorded(`${runner}/red`)).toMatch(pass);
    expect(read(`${runner}/red`).withoutPasses).not.toMatch(pass);
  });

  it("drops a pass's YAML block, and keeps a failure's", () => {
    const { withoutPasses } = read('scripts/pnpm-recursive');
    expect(withoutPasses.match(/ duration_ms:/g)).toHaveLength(2);
    expect(withoutPasses.match(/error: 'wrong'/g)).toHaveLength(2);
  });
});

describe('other output', () => {
  it.each([
    '',
    "src/a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.",
    '✖ 3 problems (3 errors, 0 warnings)',
    'error: could not compile `shop` (lib) due to 1 previous error',
    'FAIL the build\nFAILED to start\nERROR: no disk\nPASS\nok 200\nnot ok at all\n  ✓ done',
  ])('is left alone: %j', (output) => {
    expect(readTestReport(output)).toEqual({ withoutPasses: output, stoppedEarly: false });
  });

  it('is read to the end when its lines are long and repetitive', () => {
    const everyRunner = Object.keys(RECORDED).map((runner) => recorded(`${runner}/green`));
    const starts = ['', 'not ok 1 - ', '✖ ', 'FAIL ', '= ', '> ', 'Tests: ', '[INFO] '];
    const lines = starts.flatMap((start) =>
      [' ', '1', '=', '_ ', '/a', ' (1', '.', 'a:'].map((unit) => start + unit.repeat(40_000)),
    );
    const { tests } = readTestReport([...lines, ...everyRunner].join('\n'));
    expect(tests?.passed).toBe(Object.values(RECORDED).reduce((sum, { green }) => sum + green, 0));
  });
});
