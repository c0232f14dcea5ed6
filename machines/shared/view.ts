import { matchesState, type StateValue } from 'xstate';
import type { Address } from './addresses.ts';
import type { StatePath, TopState } from './charts.ts';
import type { Inbox } from './mail.ts';

/** An actor's stored snapshot, with the index keys that follow from it. */
export interface ActorSnapshot<Context = unknown, Value = StateValue> {
  value: Value;
  context: Context;
  keys: string[];
  /** Actors are listed in the order that they came, except under this key: there, by priority. */
  rank?: { key: string; priority: number };
}

/** The current state of a run, read-only. Facts are selected from this. */
export interface View {
  /** Milliseconds of running time. */
  readonly clock: number;
  actor(address: Address): ActorSnapshot | undefined;
  under(key: string): readonly Address[];
  note(key: string): unknown;
  inbox(name: string): Inbox;
}

/**
 * The top-level state, which is the one that `status` names.
 *
 * @example
 * stateOf(the(view, 'run')) === 'paused'
 */
export function stateOf<Value extends StateValue>({ value }: { value: Value }): TopState<Value> {
  return (typeof value === 'string' ? value : Object.keys(value)[0]) as TopState<Value>;
}

/** Whether an actor exists and is in one of these states, or in a state inside one. */
export function isIn<Value extends StateValue>(
  actor: { value: Value } | undefined,
  ...states: NoInfer<StatePath<Value>>[]
): boolean {
  if (!actor) return false;

  const { value } = actor;
  return (states as string[]).some((state) =>
    typeof value === 'string' ? value === state : matchesState(state, value),
  );
}

/** The active state from the top down, as in `WORK.working`. Regions give one each, with commas. */
export function pathOf(value: StateValue): string {
  if (typeof value === 'string') return value;

  const [state = '', ...regions] = Object.keys(value);
  const below = pathOf(value[state] ?? '');
  // The kernel asks this of every change, and nearly all are of one path.
  if (regions.length === 0 && !below.includes(',')) return below ? `${state}.${below}` : state;

  return Object.entries(value)
    .flatMap(([name, child = {}]) =>
      pathOf(child)
        .split(',')
        .map((rest) => (rest ? `${name}.${rest}` : name)),
    )
    .join(',');
}
