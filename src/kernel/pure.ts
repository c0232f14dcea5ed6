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
let awaitsATaker = false;

/** Thrown through XState, which would go on to try eventless transitions. No error, so no stack. */
const DECLINED = Symbol('declined');

const doesSomething = ({ target, actions }: AnyTransitionDefinition) => target || actions.length;

const system = Object.assign(Object.create(inert.system), {
  _sendInspectionEvent(event: InspectionEvent) {
    if (event.type !== '@xstate.microstep') return;
    if (awaitsATaker && !event._transitions.some(doesSomething)) throw DECLINED;
    awaitsATaker = false;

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
  awaitsATaker = false;
  return collect((scope) => machine.getInitialSnapshot(scope, input));
}

/** Undefined where `snapshot.can(event)` is false. Asking that first would run each guard twice. */
export function transition(
  machine: AnyStateMachine,
  snapshot: AnyMachineSnapshot,
  event: EventObject,
): Result | undefined {
  awaitsATaker = true;

  try {
    return collect((scope) => machine.transition(snapshot, event, scope));
  } catch (error) {
    if (error !== DECLINED) throw error;
  }
}
