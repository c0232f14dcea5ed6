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
 * actor for every call, which was half of a step's time and most of its garbage. No chart here
 * spawns or addresses an XState actor, so one inert actor can stand behind every call.
 */

type Result = [AnyMachineSnapshot, ExecutableActionObject[]];

const inert = createActor(fromTransition(() => null, null));
const ignore = () => {};

function collect(run: (scope: AnyActorScope) => AnyMachineSnapshot): Result {
  const actions: ExecutableActionObject[] = [];

  const snapshot = run({
    self: inert,
    system: inert.system,
    id: '',
    sessionId: '',
    logger: ignore,
    defer: ignore,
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
