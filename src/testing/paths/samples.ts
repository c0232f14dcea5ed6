import { isDeepStrictEqual } from 'node:util';
import type {
  AnyMachineSnapshot,
  AnyStateMachine,
  EventFromLogic,
  EventObject,
  InputFrom,
  SnapshotFrom,
} from 'xstate';
import { protocol as builtIn } from '../../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import { generatePaths } from './generate.ts';
import { type History, historiesOn, textOf } from './histories.ts';
import type { Path } from './path.ts';

/** What it takes to run one chart alone. It fits the options of the functions of xstate/graph. */
export interface ChartSamples<Machine extends AnyStateMachine> {
  /** The first of `inputs`. */
  input: InputFrom<Machine>;
  /** Between them, these reach every state. An input can rule some out, such as a plan's reviewer. */
  inputs: InputFrom<Machine>[];
  /** Real events with their facts, among them one for each transition that an event can set off. */
  events: EventFromLogic<Machine>[];
  /** Leaves out the events that no transition would take. */
  filterEvents(snapshot: SnapshotFrom<Machine>, event: EventFromLogic<Machine>): boolean;
  /** Counters make contexts endless, so only those that a run really had are told apart. */
  serializeState(snapshot: SnapshotFrom<Machine>): string;
}

export interface SampleOptions {
  /** The protocol that has the chart. By default, the charts that Partitur runs. */
  protocol?: ProtocolDefinition;
  /** Paths of that protocol to take the samples from. By default, they are generated. */
  paths?: Path[];
}

const known = new WeakMap<object, Promise<Map<string, History[]>>>();

function historiesFor({ protocol = builtIn, paths }: SampleOptions) {
  const collect = async () => historiesOn(protocol, paths ?? (await generatePaths({ protocol })));
  const histories = known.get(paths ?? protocol) ?? collect();

  known.set(paths ?? protocol, histories);
  return histories;
}

function distinct<Value>(values: Value[]): Value[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/** The inputs whose actors saw the most states come first. */
function inputsOf(histories: History[]): unknown[] {
  const statesSeen = (input: unknown) => {
    const own = histories.filter((history) => isDeepStrictEqual(history.input, input));
    return new Set(own.flatMap(({ deliveries }) => deliveries.map(({ path }) => path))).size;
  };
  return distinct(histories.map(({ input }) => input)).sort(
    (a, b) => statesSeen(b) - statesSeen(a),
  );
}

/**
 * A sample input and sample events for one chart, found by its machine's id. They are taken from
 * what the chart is given on generated paths, so the first call for a protocol takes some seconds.
 *
 * @example
 * const paths = getShortestPaths(taskMachine, await samplesOf(taskMachine));
 */
export async function samplesOf<Machine extends AnyStateMachine>(
  machine: Machine,
  options: SampleOptions = {},
): Promise<ChartSamples<Machine>> {
  const histories = (await historiesFor(options)).get(machine.id);
  if (!histories?.length) {
    throw new UsageError(
      `No path starts an actor of the chart "${machine.id}". Pass the protocol that has it, and paths that reach it.`,
    );
  }

  const deliveries = histories.flatMap((history) => history.deliveries);
  const real = new Set(deliveries.map(({ after }) => after));
  const inputs = inputsOf(histories) as InputFrom<Machine>[];

  return {
    input: inputs[0] as InputFrom<Machine>,
    inputs,
    events: distinct(deliveries.map(({ event }) => event)) as EventFromLogic<Machine>[],
    filterEvents: (snapshot: AnyMachineSnapshot, event: EventObject) =>
      snapshot.status === 'active' && snapshot.can(event),
    serializeState(snapshot: AnyMachineSnapshot) {
      const text = textOf(snapshot);
      return real.has(text) ? text : JSON.stringify(snapshot.value);
    },
  };
}
