import { describe, expect, test } from 'vitest';
import { type AnyStateMachine, createMachine } from 'xstate';
import { protocol } from '../../machines/protocol.ts';
import type { ChartName } from '../../machines/shared/charts.ts';
import { compile } from '../../src/kernel/step.ts';
import { covering, explore, type Path } from './explore.ts';
import { fingerprint } from './model.ts';
import { replay } from './replay.ts';
import { scenarios } from './scenarios/index.ts';
import { transitionsOf } from './transitions.ts';

/**
 * Model-based tests, in three steps:
 *
 * 1. xstate/graph generates the paths of the composed charts through each scenario (explore.ts).
 * 2. Between them, those paths must take every transition that the charts define (transitions.ts).
 * 3. Paths that take them all are replayed on the real host, beside an oracle (replay.ts).
 */

const generated: Record<string, Promise<Path[]>> = {};

function pathsOf(name: string): Promise<Path[]> {
  generated[name] ??= explore(scenarios[name]).then(covering);
  return generated[name];
}

async function untaken(machine: AnyStateMachine): Promise<string[]> {
  const paths = (await Promise.all(Object.keys(scenarios).map(pathsOf))).flat();
  const isTaken = (name: string) => paths.some(({ covers }) => covers.has(name));

  return [...transitionsOf(machine).keys()].filter((name) => !isTaken(name));
}

describe('generated paths take every transition', () => {
  test.for(Object.entries(protocol.charts))('of the %s chart', async ([, { machine }]) => {
    expect(await untaken(machine), 'Reach these from a scenario, or delete them').toEqual([]);
  });

  test('so a new one is reported by name', async () => {
    const { config } = protocol.charts.team.machine;
    const extended = createMachine({
      ...config,
      on: { DISBAND: [{ guard: 'isEmpty', target: '.open' }, {}] },
      always: { guard: 'isFull' },
      after: { 1000: '.open' },
    });

    expect(await untaken(extended)).toEqual([
      'team: DISBAND #1 [isEmpty] → open',
      'team: DISBAND #2',
      'team: after 1000 → open',
      'team: always [isFull]',
    ]);
  });
});

describe('the host agrees with the oracle', () => {
  const production = compile(protocol);

  test.for(Object.keys(scenarios))('%s', async (name) => {
    for (const path of await pathsOf(name)) {
      const world = await replay(production, path);

      // The host went the way that was generated, so the coverage above is also its own.
      expect(fingerprint(world)).toBe(fingerprint(path.end));
    }
  });
});

describe('the oracle notices when', () => {
  const always = () => true;
  const never = () => false;
  const nothing = () => {};

  const faults: [fault: string, chart: ChartName, changes: object, scenario: string][] = [
    [
      'a write slips past the plan gate',
      'call',
      { guards: { planGateIsOpen: always } },
      'a plan is reviewed',
    ],
    [
      'the Lead can grant a permission',
      'approval',
      { guards: { isFromTheUser: always } },
      'a command needs permission',
    ],
    [
      'a teammate can change the task graph',
      'board',
      { guards: { callerIsInCharge: always } },
      'bad requests and wrong callers are refused',
    ],
    [
      'a claim ignores the role',
      'task',
      { guards: { claimantHasTheRole: always } },
      'a claim needs a ready task, the role and the access',
    ],
    [
      'a red check lands',
      'merge-queue',
      { guards: { tipStaysGreen: always } },
      'a submission goes back to its author',
    ],
    [
      'a shutdown is forced late',
      'shutdown',
      { delays: { grace: 120_000 } },
      'a busy teammate is asked to stop',
    ],
    [
      'an idle notice wakes the Lead',
      'lead',
      { guards: { isOnlyANotice: never } },
      'an idle notice wakes nobody',
    ],
    [
      'mail never enters a history',
      'turn',
      { actions: { readMail: nothing } },
      'mail is read once and in order',
    ],
    [
      'a teammate that stops keeps its task',
      'teammate',
      { actions: { leaveTask: nothing } },
      'a busy teammate is asked to stop',
    ],
    [
      'calls exceed the concurrency',
      'limiter',
      { guards: { hasAFreeSlot: always } },
      'calls take turns, and paid work lands before time is up',
    ],
  ];

  test.for(faults)('%s', async ([, name, changes, scenario]) => {
    const chart = protocol.charts[name];
    const machine = chart.machine.provide(changes);
    const faulty = compile({
      ...protocol,
      charts: { ...protocol.charts, [name]: { ...chart, machine } },
    });

    const replayAll = async () => {
      for (const path of await pathsOf(scenario)) await replay(faulty, path);
    };
    await expect(replayAll()).rejects.toThrow('The host and the oracle disagree');
  });
});
