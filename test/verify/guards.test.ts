import { describe, expect, test } from 'vitest';
import { guardsOf, verify, withGuardForced } from '../../src/testing/index.ts';
import { NOT_SAFETY, SAFETY } from './guards.ts';

test('every guard of every chart is listed once, as a safety guard or not', () => {
  const others = Object.entries(NOT_SAFETY).flatMap(([chart, guards]) =>
    guards.map((guard) => `${chart}.${guard}`),
  );

  expect([...Object.keys(SAFETY), ...others].sort(), 'Update test/verify/guards.ts').toEqual(
    guardsOf().sort(),
  );
});

describe('the checker finds a violation when a safety guard always passes', () => {
  test.for(Object.entries(SAFETY))('%s', async ([guard, [scenario, broken]]) => {
    const { violations } = await verify({
      protocol: withGuardForced(guard),
      scenarios: [scenario],
    });

    expect(violations.map(({ invariant }) => invariant)).toEqual([expect.stringContaining(broken)]);
  });
});
