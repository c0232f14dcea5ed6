import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { protocol } from '../../machines/protocol.ts';
import { World } from '../../src/kernel/world.ts';
import { scenarios, verify, withGuardForced } from '../../src/testing/index.ts';
import { abstractChart, keyOf } from '../../src/verify/abstraction.ts';
import { compileForChecking } from '../../src/verify/charts.ts';
import { disturbances, ordinaryChoices, startOf } from '../../src/verify/offers.ts';
import { play, stimulusOf } from '../../src/verify/surroundings/play.ts';
import { emptyState } from '../../src/verify/surroundings/state.ts';
import { exactSurroundings } from '../../src/verify/walk.ts';

const named = (name) => scenarios.find((scenario) => scenario.name === name);

describe('with one disturbance, every guarantee holds in every state of', () => {
  test.for(scenarios)('$name', async (scenario) => {
    const report = await verify({ scenarios: [{ ...scenario, disturbances: 1 }] });

    expect(report.violations).toEqual([]);
    expect(report.complete).toBe(true);
    expect(report.states).toBeGreaterThan(100);
  });
});

test('a search that reaches its limit says that it is incomplete', async () => {
  const report = await verify({ scenarios: ['mail'], maxStates: 50 });

  expect(report).toMatchObject({ complete: false, violations: [] });
});

test('a trace is the shortest, and its records replay the run up to the violation', async () => {
  const bothBusy = {
    name: 'one worktree at a time',
    state: ({ world }) => world.under('#leased').length > 1 && 'Two are leased.',
  };

  const { violations } = await verify({ scenarios: ['merge'], invariants: [bothBusy] });
  const world = new World();
  for (const { commit } of JSON.parse(JSON.stringify(violations[0].trace))) world.apply(commit);

  expect(violations[0].trace.map(({ label }) => label)).toEqual([
    'the run starts',
    'the branch is created',
    'the worktree of task:a is ready',
    'the worktree of task:b is ready',
  ]);
  expect(world.under('#leased')).toEqual(['task:a', 'task:b']);
});

test('eventless transitions that loop for ever are a violation, and no hang', async () => {
  const looping = withGuardForced('turn.canStartACall');
  const { violations } = await verify({ protocol: looping, scenarios: ['claim'] });

  expect(violations[0].invariant).toBe('the charts come to rest and never throw');
});

test("neither the user's stop nor an interrupt counts as a way to end", async () => {
  const endless = withGuardForced('turn.modelPaused');
  const scenario = { ...named('crash'), settings: {} };
  const { violations } = await verify({ protocol: endless, scenarios: [scenario] });

  expect(violations[0].invariant).toBe('the run can always end');
});

describe('the abstraction follows the real charts along random paths of', () => {
  const real = exactSurroundings(protocol);
  const abstract = {
    ...real,
    protocol: compileForChecking(protocol, abstractChart),
    reusesIds: true,
  };

  const labelsOf = (state, choices) =>
    choices.map((choice) => stimulusOf(real, state, choice).label).sort();
  const statesOf = ({ world }) =>
    Object.fromEntries([...world.actors].map(([address, { value }]) => [address, value]));

  test.for(scenarios)('$name', async (scenario) => {
    const begin = async (surroundings) =>
      (await play(surroundings, emptyState(), startOf(scenario))).after;
    const choicesOf = (state, isDisturbed) =>
      isDisturbed
        ? disturbances(scenario, state, protocol).map(({ choice }) => choice)
        : ordinaryChoices(scenario, state);

    // As in the search, a state is replaced by the first one that had the same key.
    const firstSeen = new Map();
    const paths = fc.array(fc.nat(999), { minLength: 40, maxLength: 40 });

    for (const picks of fc.sample(paths, { seed: 1, numRuns: 15, unbiased: true })) {
      let [state, image] = [await begin(real), await begin(abstract)];
      let left = scenario.disturbances;

      for (const pick of picks) {
        const isDisturbed = pick >= 800 && left-- > 0;
        const choices = choicesOf(state, isDisturbed);
        expect(labelsOf(image, choicesOf(image, isDisturbed))).toEqual(labelsOf(state, choices));
        if (choices.length === 0) continue;

        const choice = choices[pick % choices.length];
        state = (await play(real, state, choice)).after;
        image = (await play(abstract, image, choice)).after;

        image = firstSeen.get(keyOf(image)) ?? image;
        firstSeen.set(keyOf(image), image);
        expect(statesOf(image)).toEqual(statesOf(state));
      }
    }
  });
});
