import { type AnyStateMachine, createMachine } from 'xstate';
import { protocol as builtIn } from './protocol.ts';
import { at, listed } from './shared/addresses.ts';
import type { ChartDefinition, EffectDefinition, ProtocolDefinition } from './shared/definition.ts';
import type { OwnEffect } from './shared/effects.ts';
import { UsageError } from './shared/errors.ts';

/**
 * A protocol in which the chart `name` runs another machine, or which has one more chart. The
 * machine of a new chart has `name` as its id. If it takes `SETTLED`, it hears that before the Lead.
 *
 * @example
 * const askAlways = approvalMachine.provide({ guards: { isCoveredInAdvance: () => false } });
 * export default withChart('approval', askAlways);
 */
export function withChart(
  name: string,
  chart: AnyStateMachine | Partial<ChartDefinition>,
  protocol: ProtocolDefinition = builtIn,
): ProtocolDefinition {
  const known = protocol.charts[name];
  const { machine, ...rest } = {
    ...known,
    ...('transition' in chart ? { machine: chart } : chart),
  };

  if (!machine || (!known && machine.id !== name)) {
    const names = Object.keys(protocol.charts).join(', ');
    throw new UsageError(
      `There is no chart "${name}". Use one of: ${names}. To add a chart, give its machine the id "${name}".`,
      { code: 'INVALID_PROTOCOL' },
    );
  }

  const watches = (one?: AnyStateMachine) => one?.events.includes('SETTLED');
  const startsToWatch = watches(machine) && !watches(known?.machine);
  const { watchers } = protocol;

  return {
    ...protocol,
    charts: { ...protocol.charts, [name]: { ...rest, machine, isUsers: true } },
    watchers: startsToWatch
      ? watchers.toSpliced(watchers.indexOf(at.lead), 0, listed.chart(name))
      : watchers,
  };
}

/**
 * A protocol whose charts can `start` one more kind of effect.
 *
 * @example
 * export default withEffect('licence.scan', {
 *   run: async ({ commit }, { root }) => ({ type: 'SCANNED', clean: await scan(root, commit) }),
 *   samples: [{ type: 'SCANNED', clean: true }, { type: 'SCANNED', clean: false }],
 * }, withChart('task', scanningTask));
 */
export function withEffect<Work extends OwnEffect = OwnEffect & Record<string, unknown>>(
  kind: string,
  effect: EffectDefinition<Work>,
  protocol: ProtocolDefinition = builtIn,
): ProtocolDefinition {
  return { ...protocol, effects: { ...protocol.effects, [kind]: effect } };
}

type Config = Parameters<typeof createMachine>[0];
type Implementations = Partial<AnyStateMachine['implementations']>;

function isPlain(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const ADDED_TO = ['tags', 'entry', 'exit'];

function merged<Base>(base: Base, changes: unknown, key = ''): Base {
  // Other charts wait on a state's tags, and its actions start the work that it waits for.
  if (base && ADDED_TO.includes(key)) return [base, changes].flat() as Base;
  if (!isPlain(base) || !isPlain(changes)) return changes as Base;

  // Half of one transition and half of another would mean neither.
  const isWhole = (name: string) => key === 'on' || key === 'after' || name === 'always';
  const entries = Object.entries(changes).map(([name, value]) => [
    name,
    isWhole(name)
      ? value
      : merged(base[name], value, key === 'states' || key === 'context' ? '' : name),
  ]);
  return { ...base, ...Object.fromEntries(entries) };
}

/**
 * A copy of a machine with more states, or other transitions. `changes` has the shape of a machine's
 * config and is laid over it. What a state does on one event is replaced as a whole. Tags, and entry
 * and exit actions, come after those that it has.
 *
 * @example
 * const patient = extendMachine(shutdownMachine, {
 *   states: {
 *     pending: { after: { grace: 'overdue' } },
 *     overdue: { tags: 'moving', after: { grace: 'forced' }, on: { CONSENT: 'approved' } },
 *   },
 * });
 */
export function extendMachine(
  machine: AnyStateMachine,
  changes: Config,
  implementations: Implementations = {},
): AnyStateMachine {
  const config: Config = merged(machine.config, changes);
  return createMachine(config, machine.implementations as never).provide(implementations as never);
}
