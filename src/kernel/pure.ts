import {
  type AnyActorScope,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  type EventObject,
  type ExecutableActionObject,
  fromTransition,
} from 'xstate';

/**
 * XState's `transition()` and `initialTransition()`, with the same results. Those build a throwaway
 * actor for every call, which was half of a step's time and most of its garbage. No chart may
 * spawn or address an XState actor, so one inert actor can stand behind every call.
 *
 * This leans on the shape of XState's actor scope, which is why its version is pinned.
 */

type Result = [AnyMachineSnapshot, ExecutableActionObject[]];

const inert = createActor(fromTransition(() => null, null));
const ignore = () => {};

/** Inside a transition, XState defers nothing but the start of a child actor. */
function refuseChild(): never {
  throw new Error('An XState child actor is not stored. Use `spawn` from partitur/machines.');
}

function collect(run: (scope: AnyActorScope) => AnyMachineSnapshot): Result {
  const actions: ExecutableActionObject[] = [];

  const snapshot = run({
    self: inert,
    system: inert.system,
    id: '',
    sessionId: '',
    logger: ignore,
    defer: refuseChild,
    emit: ignore,
    stopChild: ignore,
    actionExecutor: (action) => actions.push(action),
  });

  if (snapshot.status === 'error') throw snapshot.error;
  return [snapshot, actions];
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
