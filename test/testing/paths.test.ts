import { describe, expect, test } from 'vitest';
import { assign, createMachine } from 'xstate';
import { shutdownMachine, teamMachine } from '../../machines/index.ts';
import {
  choices,
  generatePaths,
  replayPath,
  samplesOf,
  untakenTransitions,
  withChart,
} from '../../src/testing/index.ts';

const { ann, annAtWork, bob, complete, signal, user, wait } = choices;

async function generate(scenario, options = {}) {
  const reports = [];
  const onScenario = (report) => reports.push(report);
  const paths = await generatePaths({ scenarios: { mine: scenario }, onScenario, ...options });
  return { paths, report: reports[0] };
}

const withSingleton = (config) =>
  withChart(config.id, { machine: createMachine(config), singleton: true });

describe('path generation', () => {
  test('ends a path where its script cannot go on, and says what was left', async () => {
    const { paths, report } = await generate({ given: [annAtWork], threads: [[bob.speaks]] });

    expect(report).toMatchObject({ complete: true, unplayed: [bob.speaks] });
    expect(paths.map(({ steps }) => steps.at(-1).label)).toEqual([
      'the worktree of task:a is ready',
    ]);
  });

  test('stops at its limit, and says so', async () => {
    const { report } = await generate({ threads: [[annAtWork], [ann.speaks]] }, { maxStates: 2 });

    expect(report.complete).toBe(false);
  });

  test('fires an added timer, and ends though that is set again for ever', async () => {
    const protocol = withSingleton({
      id: 'pulse',
      initial: 'up',
      states: { up: { after: { 10: 'down' } }, down: { after: { 10: 'up' } } },
    });
    const { paths, report } = await generate({ threads: [] }, { protocol });

    expect(report.complete).toBe(true);
    expect(untakenTransitions(protocol, paths).filter((name) => /^pulse/.test(name))).toEqual([]);
    for (const path of paths) await replayPath(path, { protocol });
  });

  test('lists the steps that make a chart throw', async () => {
    const fail = assign(() => {
      throw new Error('Oops.');
    });
    const protocol = withSingleton({ id: 'frail', on: { POKE: { actions: fail } } });

    await expect(
      generate({ threads: [[signal('frail', { type: 'POKE' })]] }, { protocol }),
    ).rejects.toThrow(/Oops\..*2: a stray signal: POKE to frail/s);
  });
});

describe('a replay', async () => {
  const { paths } = await generate({
    given: [annAtWork, user({ command: 'stop', name: 'ann' })],
    threads: [[wait, ann.calls(complete)]],
  });
  const [path] = paths;

  test('needs only what JSON keeps of a path', async () => {
    const records = await replayPath(JSON.parse(JSON.stringify(path)));

    expect(records).toHaveLength(path.steps.length);
  });

  test("fails with the steps that break the user's invariant", async () => {
    const nobodyWorks = {
      name: 'nobody works',
      state: ({ world }) => world.under('#leased').length > 0 && 'Somebody does.',
    };

    await expect(replayPath(path, { invariants: [nobodyWorks] })).rejects.toThrow(
      /^"nobody works" is broken: Somebody does\..*3: the worktree of task:a is ready$/s,
    );
  });

  test('fails where the host leaves the path', async () => {
    const protocol = withChart('shutdown', shutdownMachine.provide({ delays: { grace: 1 } }));

    await expect(replayPath(path, { protocol })).rejects.toThrow(
      /did not go the generated way.*4: the user says stop \{"name":"ann"\}$/s,
    );
  });
});

test('a chart that no path starts has no samples', async () => {
  await expect(samplesOf(teamMachine, { paths: [] })).rejects.toThrow('the chart "team"');
});
