import { type AnyStateMachine, type AnyTransitionDefinition, and, or } from 'xstate';
import { getStateNodes } from 'xstate/graph';

/** Every transition of a machine, by name. Each guarded branch counts, as do `always` and `after`. */
export function transitionsOf(machine: AnyStateMachine): Map<string, AnyTransitionDefinition> {
  // `transitions` has an entry for each `after` too.
  const branchings = [machine.root, ...getStateNodes(machine.root)].flatMap((node) => [
    ...node.transitions.values(),
    node.always ?? [],
  ]);

  return new Map(
    branchings.flatMap((branches) =>
      branches.map((branch, position) => {
        const number = branches.length > 1 ? ` #${position + 1}` : '';
        const name = typeof branch.guard === 'object' ? branch.guard.type : branch.guard;
        const guard = typeof name === 'string' ? ` [${name}]` : '';
        const target = branch.target ? ` → ${branch.target.map(({ key }) => key)}` : '';
        const event = branch.eventType.replace(/^xstate\.(after)\.(\w+).*/, '$1 $2') || 'always';

        return [`${branch.source.id}: ${event}${number}${guard}${target}`, branch] as const;
      }),
    ),
  );
}

/**
 * A copy of a machine that reports each transition that it tries, and whether it takes it.
 *
 * The probes are guards that change no verdict. `getMicrosteps` would not say which branch was
 * taken, and an added action would wake the transitions that exist only to block an event.
 */
export function probed(
  machine: AnyStateMachine,
  report: (name: string, isTaken: boolean) => void,
): AnyStateMachine {
  const copy = machine.provide({});

  for (const [name, transition] of transitionsOf(copy)) {
    const probe = (verdict: boolean) => () => {
      report(name, verdict);
      return verdict;
    };

    const guard = transition.guard as never;
    transition.guard = guard ? or([and([guard, probe(true)]), probe(false)]) : probe(true);
  }
  return copy;
}
