import { type AnyStateMachine, createMachine } from 'xstate';
import { withChart } from '../../machines/compose.ts';
import { protocol } from '../../machines/protocol.ts';
import type { ChartDefinition, ProtocolDefinition } from '../../machines/shared/definition.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import type { View } from '../../machines/shared/view.ts';
import { type Chart, compileChart } from '../kernel/chart.ts';
import type { Protocol } from '../kernel/step.ts';

/** The kernel's own limit is sized for 20,000 tasks, and would take minutes to reach. */
const HOP_LIMIT = 5_000;
const ITERATION_LIMIT = 500;

/**
 * Every guard of every chart, as `chart.guard`.
 *
 * @example
 * guardsOf().filter((name) => name.startsWith('task.'));
 */
export function guardsOf(definition: ProtocolDefinition = protocol): string[] {
  return Object.entries(definition.charts).flatMap(([name, { machine }]) =>
    Object.keys(machine.implementations.guards).map((guard) => `${name}.${guard}`),
  );
}

/**
 * A protocol in which one guard, named as `chart.guard`, always passes.
 *
 * @example
 * await verify({ protocol: withGuardForced('task.claimantIsFree'), scenarios: ['claim'] });
 */
export function withGuardForced(
  name: string,
  definition: ProtocolDefinition = protocol,
): ProtocolDefinition {
  const [chart = '', guard = ''] = name.split('.');
  const guards = guardsOf(definition);
  const machine = guards.includes(name) ? definition.charts[chart]?.machine : undefined;

  if (!machine) {
    const near = guards.filter((known) => known.startsWith(`${chart}.`));
    const names = (near.length > 0 ? near : guards).join(', ');
    throw new UsageError(`There is no guard "${name}". Use one of: ${names}.`);
  }
  const forced = withChart(chart, machine.provide({ guards: { [guard]: () => true } }), definition);
  forcings.set(forced, { guard: name, written: definition });
  return forced;
}

const forcings = new WeakMap<ProtocolDefinition, { guard: string; written: ProtocolDefinition }>();

/** What `withGuardForced` made this protocol from, if it did. */
export function forcingOf(definition: ProtocolDefinition) {
  return forcings.get(definition);
}

/** A copy that throws, where XState by default would loop for ever on eventless transitions. */
export function bounded({ config, implementations }: AnyStateMachine): AnyStateMachine {
  return createMachine({ ...config, options: { maxIterations: ITERATION_LIMIT } }, implementations);
}

export function boundedChart(name: string, definition: ChartDefinition): Chart {
  return compileChart(name, { ...definition, machine: bounded(definition.machine) });
}

/** Compiles a protocol whose charts throw soon if they never come to rest. */
export function compileForChecking(
  definition: ProtocolDefinition,
  compile: (name: string, chart: ChartDefinition) => Chart = boundedChart,
): Protocol {
  let drain: View | undefined;
  let hops = 0;

  const charts = Object.entries(definition.charts).map(([name, source]) => {
    const chart = compile(name, source);

    const facts: Chart['facts'] = (view, snapshot, event) => {
      hops = view === drain ? hops + 1 : 0;
      drain = view;
      if (hops > HOP_LIMIT) throw new Error('The charts did not come to rest.');
      return chart.facts(view, snapshot, event);
    };
    return [name, { ...chart, facts }] as const;
  });

  return { ...definition, charts: Object.fromEntries(charts) };
}
