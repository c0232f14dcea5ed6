import { describe, expect, test } from 'vitest';
import {
  choices,
  generatePaths,
  replayPath,
  samplesOf,
  simulate,
  untakenTransitions,
  verify,
} from '../../src/testing/index.ts';
import { unreachedStates } from '../support/reach.ts';
import { reviewed as protocol, unfinished } from './reviewed-protocol.ts';

const { ann, annAtWork, complete, task, teammate } = choices;

describe('the built-in scenarios, under a protocol with a state, a chart and an effect of its own,', async () => {
  // This keeps the test short. The states that it cuts off add no transition.
  const paths = await generatePaths({ protocol, maxStates: 250 });

  test('take every transition', () => {
    expect(untakenTransitions(protocol, paths)).toEqual([]);
  });

  test('replay on the host through each transition that it adds', async () => {
    const added = (name) => /^review\.|reviewing/.test(name);
    const names = new Set(paths.flatMap(({ taken }) => taken.filter(added)));
    expect(names.size).toBe(12);

    for (const name of names) {
      const path = paths.findLast(({ taken }) => taken.includes(name));
      await replayPath(path, { protocol });
    }
  });

  test('give samples that reach every state of its chart alone', async () => {
    const { machine } = protocol.charts.review;

    expect(unreachedStates(machine, await samplesOf(machine, { protocol, paths }))).toEqual([]);
  });
});

const reviewedWork = {
  name: 'review',
  description: 'a scan that finds no risk',
  disturbances: 1,
  tasks: [task('a')],
  teammates: [teammate('ann'), teammate('bob', { role: 'reviewer', read_only: true })],
};

const everyHandInIsReviewed = {
  name: 'every hand-in is reviewed',
  state: ({ world }) =>
    world.under('#submitted').length > 0 && world.under('#task').length < 2 && 'Nobody looked.',
};

describe('an added effect', () => {
  test('ends with its first sample when all goes well', async () => {
    const scenarios = [{ ...reviewedWork, disturbances: 0 }];
    const report = await verify({ protocol, scenarios, invariants: [everyHandInIsReviewed] });

    expect(report).toMatchObject({ complete: true, violations: [] });
  });

  test('ends with another sample as a disturbance', async () => {
    const invariants = [everyHandInIsReviewed];
    const { violations } = await verify({ protocol, scenarios: [reviewedWork], invariants });

    expect(violations[0].trace.at(-1).label).toBe(
      'review.diff a reports {"type":"SCANNED","risky":false}',
    );
  });

  test('with no definition is named by the checker, the simulation and the generator', async () => {
    const named = expect.stringContaining('"review.diff", which the protocol does not define');
    const scenarios = { handIn: { given: [annAtWork], threads: [[ann.calls(complete)]] } };

    const checked = await verify({ protocol: unfinished, scenarios: [reviewedWork] });
    const simulated = await simulate({ protocol: unfinished, seed: 1, members: 3, runs: 3 });

    expect(checked.violations).toMatchObject([{ message: named }]);
    expect(simulated.violations).toMatchObject([{ message: named }]);
    await expect(generatePaths({ protocol: unfinished, scenarios })).rejects.toMatchObject({
      code: 'INVALID_PROTOCOL',
      message: named,
    });
  });
});
