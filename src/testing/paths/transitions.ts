import { type AnyStateMachine, type AnyTransitionDefinition, and, or } from 'xstate';
import { getStateNodes } from 'xstate/graph';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { compileChart } from '../../kernel/chart.ts';
import type { Protocol } from '../../kernel/step.ts';
import { bounded, compileForChecking } from '../../verify/charts.ts';
import type { Path } from './path.ts';

const HELD_BACK = 'not ';

function guardOf({ guard }: AnyTransitionDefinition): string {
  const name = typeof guard === 'object' ? guard.type : guard;
  return typeof name === 'string' ? ` [${name}]` : '';
}

/** Every transition of a machine, by name. Each guarded branch counts, as do `always` and `after`. */
function transitionsOf(machine: AnyStateMachine): [string, AnyTransitionDefinition][] {
  return [machine.root, ...getStateNodes(machine.root)].flatMap((node) => {
    const source = [machine.id, ...node.path].join('.');

    // `transitions` has an entry for each `after` too.
    return [...node.transitions.values(), node.always ?? []].flatMap((branches) =>
      branches.map((branch, position): [string, AnyTransitionDefinition] => {
        const number = branches.length > 1 ? ` #${position + 1}` : '';
        const target = branch.target ? ` → ${branch.target.map(({ key }) => key)}` : '';
        const event = branch.eventType.replace(/^xstate\.(after)\.(\w+).*/, '$1 $2') || 'always';

        return [`${source}: ${event}${number}${guardOf(branch)}${target}`, branch];
      }),
    );
  });
}

/**
 * A copy of a machine that adds the name of each transition that it tries to `tried`.
 *
 * The probes are guards that change no verdict. `getMicrosteps` would not say which branch was
 * taken, and an added action would wake the transitions that exist only to block an event.
 */
function probed(machine: AnyStateMachine, tried: Set<string>): AnyStateMachine {
  const copy = bounded(machine);

  for (const [name, transition] of transitionsOf(copy)) {
    const probe = (verdict: boolean, entry: string) => () => {
      tried.add(entry);
      return verdict;
    };

    const guard = transition.guard as never;
    const taken = probe(true, name);
    transition.guard = guard ? or([and([guard, taken]), probe(false, HELD_BACK + name)]) : taken;
  }
  return copy;
}

export function probedProtocol(definition: ProtocolDefinition, tried: Set<string>): Protocol {
  return compileForChecking(definition, (name, chart) =>
    compileChart(name, { ...chart, machine: probed(chart.machine, tried) }),
  );
}

/** Whether an entry of `tried` says that its transition was taken. */
export function isTaken(entry: string): boolean {
  return !entry.startsWith(HELD_BACK);
}

/**
 * The transitions of a protocol that none of the paths takes, by name, such as
 * `task.failed: RETRY #1 [hasARetryLeft] → blocked`.
 *
 * @example
 * expect(untakenTransitions(protocol, await generatePaths({ protocol }))).toEqual([]);
 */
export function untakenTransitions(protocol: ProtocolDefinition, paths: Path[]): string[] {
  const taken = new Set(paths.flatMap((path) => path.taken));

  return Object.values(protocol.charts)
    .flatMap(({ machine }) => transitionsOf(machine))
    .flatMap(([name]) => (taken.has(name) ? [] : name));
}
