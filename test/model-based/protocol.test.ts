import { describe, expect, test } from 'vitest';
import * as xstate from 'xstate';
import { protocol } from '../../machines/protocol.ts';
import type { ChartName } from '../../machines/shared/charts.ts';
import { outbox } from '../../machines/shared/outbox.ts';
import { pathOf } from '../../machines/shared/view.ts';
import * as pure from '../../src/kernel/pure.ts';
import {
  generatePaths,
  replayPath,
  type ScriptReport,
  samplesOf,
  scriptedScenarios,
  untakenTransitions,
  withChart,
} from '../../src/testing/index.ts';
import { unreachedStates } from '../support/reach.ts';
import { compareWithOracle } from './compare.ts';

/**
 * Model-based tests, in three steps:
 *
 * 1. xstate/graph generates the paths of the composed charts through each scenario.
 * 2. Between them, those paths must take every transition that the charts define.
 * 3. The paths are replayed on the real host, beside an oracle.
 */

const reports: ScriptReport[] = [];
const paths = await generatePaths({ onScenario: (report) => reports.push(report) });

function replayAll(scenario: string, definition = protocol) {
  return paths
    .filter((path) => path.scenario === scenario)
    .map((path) => replayPath(path, { protocol: definition, onStep: compareWithOracle(path) }));
}

test('every scenario is searched completely, and every choice in it is possible', () => {
  expect(reports.filter(({ complete, unplayed }) => !complete || unplayed.length > 0)).toEqual([]);
});

describe('generated paths take every transition', () => {
  test('of every chart', () => {
    const advice = 'Reach these from a scenario in src/testing/paths/scenarios, or delete them';
    expect(untakenTransitions(protocol, paths), advice).toEqual([]);
  });

  test('so a new one is reported by name', () => {
    const extended = xstate.createMachine({
      ...protocol.charts.team.machine.config,
      on: { DISBAND: [{ guard: 'isEmpty', target: '.open' }, {}] },
      always: { guard: { type: 'isFull', params: 3 } },
      after: { 1000: '.open' },
    });

    expect(untakenTransitions(withChart('team', extended), paths)).toEqual([
      'team: DISBAND #1 [isEmpty] → open',
      'team: DISBAND #2',
      'team: after 1000 → open',
      'team: always [isFull]',
    ]);
  });
});

describe('the host keeps the guarantees and agrees with the oracle', () => {
  test.for(Object.keys(scriptedScenarios))('%s', (name) => Promise.all(replayAll(name)));
});

describe('samples let xstate/graph reach every state of', () => {
  test.for(Object.entries(protocol.charts))('the %s chart alone', async ([name, { machine }]) => {
    const samples = await samplesOf(machine, { paths });

    // A gate's input says who reviews, and each reviewer has a state of their own.
    const inputs = name === 'plan-gate' ? samples.inputs : [samples.input];
    expect(unreachedStates(machine, samples, inputs)).toEqual([]);
  });
});

describe("the kernel's transitions are those of XState's public functions, on", () => {
  test.for(Object.entries(protocol.charts))('the %s chart', async ([, { machine }]) => {
    const { input, events, filterEvents } = await samplesOf(machine, { paths });
    const textOf = ([{ value, context, status }, actions]) =>
      JSON.stringify([value, context, status, actions.map(({ type, params }) => [type, params])]);

    const [first, ...rest] = pure.initialTransition(machine, input);
    expect(textOf([first, ...rest])).toBe(textOf(xstate.initialTransition(machine, input)));

    // Every event that is taken in each state. The loop also visits what it adds.
    const states = new Map([[pathOf(first.value), first]]);
    for (const snapshot of states.values()) {
      for (const event of events.filter((event) => filterEvents(snapshot, event))) {
        const result = pure.transition(machine, snapshot, event);

        expect(textOf(result)).toBe(textOf(xstate.transition(machine, snapshot, event)));
        if (!states.has(pathOf(result[0].value))) states.set(pathOf(result[0].value), result[0]);
      }
    }
    expect(expect.getState().assertionCalls).toBeGreaterThan(1);
  });
});

describe('the oracle notices when', () => {
  const always = () => true;
  const never = () => false;
  const nothing = outbox(() => []);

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
      'a failure is confirmed before anyone is blamed',
    ],
    [
      'a resolver keeps others waiting for longer',
      'task',
      { delays: { timeToResolve: 1_200_000 } },
      'nobody waits for a resolver that is gone or slow',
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
      "a gate that shuts leaves an agent program's prompt running",
      'agent-turn',
      { guards: { lostTheRightToWrite: never } },
      'a gate that shuts ends the prompt',
    ],
    [
      'calls exceed the concurrency',
      'limiter',
      { guards: { hasAFreeSlot: always } },
      'calls take turns, and paid work lands before time is up',
    ],
  ];

  test.for(faults)('%s', async ([, name, changes, scenario]) => {
    const faulty = withChart(name, protocol.charts[name].machine.provide(changes));

    const errors = await Promise.all(replayAll(scenario, faulty).map((one) => one.catch(String)));

    expect(errors).toContainEqual(expect.stringContaining('The host and the oracle disagree'));
  });
});
