import { expect, test } from 'vitest';
import { simulate, withGuardForced } from '../../src/testing/index.ts';

test.for([
  [8, 15],
  [24, 2],
])('teams of %i keep every guarantee through crashes and faults', async ([members, runs]) => {
  const report = await simulate({ seed: 1, members, runs });

  expect(report.violations).toEqual([]);
  expect(report.runs).toBe(runs);
  expect(Object.keys(report.disturbances)).toEqual(
    expect.arrayContaining(['crash', 'fault', 'git', 'command', 'misbehaving agent']),
  );
});

test('one seed reproduces a failure, shrunk to a short trace', async () => {
  const options = {
    seed: 7,
    members: 3,
    protocol: withGuardForced('task.prerequisitesAreCompleted'),
  };
  const [first, second] = [await simulate(options), await simulate(options)];

  expect(first.violations[0].invariant).toContain('guarantee 8:');
  expect(first.violations[0].trace.length).toBeLessThan(10);
  expect(second).toEqual(first);
});
