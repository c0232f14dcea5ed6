import {
  type AnyActorScope,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type AnyTransitionDefinition,
  createActor,
  type EventObject,
  type ExecutableActionObject,
  fromTransition,
  type InspectionEvent,
} from 'xstate';

/**
 * XState's `transition()` and `initialTransition()`, with the same results. Those build a throwaway
 * actor for every call, which was half of a step's time and most of its garbage. No chart may
 * spawn or address an XState actor, so one inert actor can stand behind every call.
 *
 * This leans on the shape of XState's actor scope, which is why its version is pinned.
 */

/** The third part is ours: the transitions that were taken, in order. */
type Result = [AnyMachineSnapshot, ExecutableActionObject[], AnyTransitionDefinition[]];

const inert = createActor(fromTransition(() => null, null));
const ignore = () => {};

/** Those of the call that is under way. Calls never overlap, so one system serves them all. */
let taken: AnyTransitionDefinition[] = [];

const system = Object.assign(Object.create(inert.system), {
  _sendInspectionEvent(event: InspectionEvent) {
    if (event.type !== '@xstate.microstep') return;

    const first = taken.length;
    for (const transition of event._transitions) {
      const isOverruled =
        taken.length > first && taken.slice(first).some((other) => conflict(other, transition));
      if (!isOverruled) taken.push(transition);
    }
  },
});

/**
 * XState reports what each parallel region chose. Of two choices that would leave the same state,
 * it then carries out only the first.
 */
function conflict(a: AnyTransitionDefinition, b: AnyTransitionDefinition): boolean {
  const depth = a.source.path.findIndex((key, level) => key !== b.source.path[level]) + 1;

  const leavesItsRegion = ({ source, target = [], reenter }: AnyTransitionDefinition) =>
    (reenter && source.path.length === depth) ||
    target.some(
      ({ path }) =>
        path !== source.path &&
        (path.length <= depth ||
          path.slice(0, depth).join() !== source.path.slice(0, depth).join()),
    );
  return Boolean(a.target && b.target) && (leavesItsRegion(a) || leavesItsRegion(b));
}

/** Inside a transition, XState defers nothing but the start of a child actor. */
function refuseChild(): never {
  throw new Error('An XState child actor is not stored. Use `spawn` from partitur/machines.');
}

function collect(run: (scope: AnyActorScope) => AnyMachineSnapshot): Result {
  const actions: ExecutableActionObject[] = [];
  taken = [];

  const snapshot = run({
    self: inert,
    system,
    id: '',
    sessionId: '',
    logger: ignore,
    defer: refuseChild,
    emit: ignore,
    stopChild: ignore,
    actionExecutor: (action) => actions.push(action),
  });

  if (snapshot.status === 'error') throw snapshot.error;
  return [snapshot, actions, taken];
}

export function initialTransition(machine: AnyStateMachine, input: unknown): Result {
  return collect((scope) => machine.getInitialSnapshot(scope, input));
}

export function transition(
  machine: AnyStateMachine,
  snapshot: AnyMachineSnapshot,
  event: EventObject,
): Result {
  return collect((scope) => machine.transition(snapshot, event, scope));
}
