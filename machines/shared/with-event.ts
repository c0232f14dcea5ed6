import * as xstate from 'xstate';

/**
 * A guard or action that reads an event's payload declares that event as its params, and each
 * transition hands its event over. So naming it on any other event does not compile.
 */

/** The params of an action that needs a constant as well as the event. */
export interface Chosen<Event, Choice> {
  event: Event;
  choice: Choice;
}

export interface Reference<Name> {
  type: Name;
  params: <Event>(args: { event: Event }) => Event;
}

export interface ReferenceWithChoice<Name, Choice> {
  type: Name;
  /** For diagrams, which cannot look inside `params`. */
  choice: Choice;
  params: <Event>(args: { event: Event }) => Chosen<Event, Choice>;
}

const eventOf = <Event>({ event }: { event: Event }) => event;

/**
 * Names a guard or action, and gives it the transition's event as its params.
 *
 * @example
 * const on = {
 *   CLAIM: { guard: withEvent('claimantMustPlan'), actions: withEvent('refuse', 'plan') },
 * };
 */
export function withEvent<const Name extends string>(type: Name): Reference<NoInfer<Name>>;
export function withEvent<const Name extends string, const Choice>(
  type: Name,
  choice: Choice,
): ReferenceWithChoice<NoInfer<Name>, NoInfer<Choice>>;
export function withEvent(type: string, choice?: unknown) {
  if (choice === undefined) return { type, params: eventOf };
  return { type, choice, params: <Event>({ event }: { event: Event }) => ({ event, choice }) };
}

// XState's and(), or() and not() run params that are functions, but their types reject them. The
// three below are those, with the event handed to each named guard and checked against its params.

type Operand = string | xstate.GuardPredicate<never, never, unknown, xstate.ParameterizedObject>;

type NamesIn<Guard> = Guard extends string
  ? Guard
  : Guard extends { _out_TGuard?: { type: infer Name } }
    ? Name
    : never;

type Handed<Name, Event> = Name extends string ? { type: Name; params: Event } : never;

type Combined<
  Context extends xstate.MachineContext,
  Event extends xstate.EventObject,
  Guard,
> = xstate.GuardPredicate<Context, Event, unknown, NoInfer<Handed<NamesIn<Guard>, Event>>>;

// XState takes a reference or a function as an operand, but has no type for one that may be either.
function handed(guard: Operand) {
  return (typeof guard === 'string' ? withEvent(guard) : guard) as { type: string };
}

/**
 * Passes if every guard does. Each named one gets the event as its params.
 *
 * @example
 * { guard: and(['isFromTheUser', 'approves']), target: 'granted' }
 */
export function and<
  Context extends xstate.MachineContext,
  Event extends xstate.EventObject,
  const Guards extends readonly Operand[],
>(guards: Guards): Combined<Context, Event, Guards[number]>;
export function and(guards: readonly Operand[]): unknown {
  return xstate.and(guards.map(handed));
}

/**
 * Passes if any guard does. Each named one gets the event as its params.
 *
 * @example
 * { guard: or(['isRefusal', 'isCutOff']), target: 'resting' }
 */
export function or<
  Context extends xstate.MachineContext,
  Event extends xstate.EventObject,
  const Guards extends readonly Operand[],
>(guards: Guards): Combined<Context, Event, Guards[number]>;
export function or(guards: readonly Operand[]): unknown {
  return xstate.or(guards.map(handed));
}

/**
 * Passes if the guard does not. A named one gets the event as its params.
 *
 * @example
 * { guard: not('callerIsInCharge'), actions: withEvent('refuse', 'caller') }
 */
export function not<
  Context extends xstate.MachineContext,
  Event extends xstate.EventObject,
  const Guard extends Operand,
>(guard: Guard): Combined<Context, Event, Guard>;
export function not(guard: Operand): unknown {
  return xstate.not(handed(guard));
}
