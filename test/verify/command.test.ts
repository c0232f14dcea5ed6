import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

function node(...args) {
  return spawnSync(process.execPath, args, { env: {}, encoding: 'utf8', maxBuffer: 2 ** 26 });
}

const verify = (...args) => node('dist/partitur.js', 'verify', ...args);

test('verify --json gives the totals and the bounds of each scenario', () => {
  const { status, stdout } = verify('--scenario', 'mail', '--json');
  const report = JSON.parse(stdout);
  const { states, transitions } = report;

  expect(status).toBe(0);
  expect(states).toBeGreaterThan(1_000);
  expect(report).toMatchObject({
    complete: true,
    violations: [],
    scenarios: [{ name: 'mail', states, transitions, bounds: expect.arrayContaining(['2 tasks']) }],
  });
});

test('a violation prints its trace and exits with 1', () => {
  const { status, stdout } = verify('--force-guard', 'task.claimantIsFree', '--scenario', 'claim');

  expect(status).toBe(1);
  expect(stdout).toMatch(/^claim: .* incomplete\n {2}2 teammates/);
  expect(stdout).toMatch(/Violated: guarantee 8.* 1\. the run starts.*a stray signal: CLAIM/s);
});

test.for([
  [['--scenario', 'merges'], 'There is no scenario "merges". Use one of: claim, mail'],
  [['--force-guard', 'team.isNice'], 'There is no guard "team.isNice". Use one of: team.'],
])('%j is refused with the names that exist', ([args, error]) => {
  expect(verify(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(error) });
});

test("the example finds that the shipped chart breaks a user's rule, and the changed one keeps it", () => {
  const { stdout } = node(
    `${process.env.PARTITUR_TEST_EXAMPLES ?? 'examples'}/check-a-changed-chart.js`,
  );

  expect(stdout).toMatch(/^The chart as shipped: ann may write.*\n {2}the run starts\n/);
  expect(stdout).toMatch(/^The changed chart: all holds in \d{3,} states \(complete: true\)$/m);
});
