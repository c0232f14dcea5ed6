import type {
  AnyMachineSnapshot,
  AnyTransitionDefinition,
  EventObject,
  ExecutableActionObject,
} from 'xstate';
import { listed, type Tag } from '../../machines/shared/addresses.ts';
import type { ChartDefinition } from '../../machines/shared/definition.ts';
import type { Directive } from '../../machines/shared/outbox.ts';
import type { ActorSnapshot, View } from '../../machines/shared/view.ts';
import { initialTransition, transition } from './pure.ts';
import type { Route } from './record.ts';
import { idOf } from './transitions.ts';
import { assertRunnable, assertStorable, HOW_TO_ACT } from './validate.ts';

/** A chart's `after` becomes a stored deadline, so that it outlives the process. */
export type Order =
  | Directive
  | { type: 'schedule'; id: string; event: EventObject; delay: number }
  | { type: 'unschedule'; id: string };

export interface Reaction {
  /** The same object if nothing changed; null if the actor is gone. */
  snapshot: ActorSnapshot | null;
  value: ActorSnapshot['value'];
  orders: Order[];
  route: Route;
}

/** A statechart as the kernel runs it: pure functions from stored snapshots to stored snapshots. */
export interface Chart {
  begin(input: unknown): Reaction;
  facts(view: View, snapshot: ActorSnapshot, event: EventObject): unknown;
  /** Undefined if no transition takes the event. */
  react(snapshot: ActorSnapshot, event: EventObject): Reaction | undefined;
}

export function keysOf(name: string, chart: ChartDefinition, live: AnyMachineSnapshot): string[] {
  const tags = [...live.tags].map((tag) => listed.tagged(tag as Tag));
  return [listed.chart(name), ...tags, ...(chart.keys?.(live) ?? [])];
}

export function compileChart(name: string, definition: ChartDefinition): Chart {
  const { machine } = definition;
  assertRunnable(name, machine);

  // A stored snapshot carries XState's own out of sight. A WeakMap would slow every collection.
  const LIVE = Symbol(name);
  const attach = (snapshot: ActorSnapshot, live: AnyMachineSnapshot) =>
    Object.defineProperty(snapshot, LIVE, { value: live });

  function liveOf(snapshot: ActorSnapshot & { [LIVE]?: AnyMachineSnapshot }): AnyMachineSnapshot {
    if (snapshot[LIVE]) return snapshot[LIVE];

    const live = machine.resolveState({ value: snapshot.value, context: snapshot.context });
    attach(snapshot, live);
    return live;
  }

  function storedOf(live: AnyMachineSnapshot): ActorSnapshot | null {
    if (live.status === 'done' && definition.transient) return null;

    const { value, context } = live;
    const keys = keysOf(name, definition, live);
    const rank = definition.rank?.(live);

    const snapshot = rank ? { value, context, keys, rank } : { value, context, keys };
    return attach(snapshot, live);
  }

  function ordersAfter(
    live: AnyMachineSnapshot,
    actions: ExecutableActionObject[],
    before?: AnyMachineSnapshot,
  ) {
    const orders = ordersOf(actions);
    if (definition.isUsers) assertStorable(before?.context, live.context, orders);
    return orders;
  }

  return {
    begin(input) {
      const [live, actions, taken] = initialTransition(machine, input);
      return {
        snapshot: storedOf(live),
        value: live.value,
        orders: ordersAfter(live, actions),
        route: routeOf(taken),
      };
    },

    facts: (view, snapshot, event) => definition.facts?.(view, snapshot.context, event) ?? null,

    react(snapshot, event) {
      const before = liveOf(snapshot);
      if (before.status !== 'active') return undefined;
      // Most SETTLED signals change nothing, and `can` finds that out at a tenth of the cost.
      if (event.type === 'SETTLED' && !before.can(event)) return undefined;

      const result = transition(machine, before, event);
      if (!result) return undefined;

      const [after, actions, taken] = result;
      const unchanged = after.context === before.context && before.matches(after.value);
      return {
        snapshot: unchanged ? snapshot : storedOf(after),
        value: after.value,
        orders: ordersAfter(after, actions, before),
        route: routeOf(taken),
      };
    },
  };
}

function routeOf(taken: AnyTransitionDefinition[]): Route {
  return taken.map(idOf).join(' ');
}

type BuiltIn =
  | { type: 'xstate.emit'; params: { event: Directive } }
  | { type: 'xstate.raise'; params: { id: string; event: EventObject; delay?: number } }
  | { type: 'xstate.cancel'; params: { sendId: string } };

function ordersOf(actions: ExecutableActionObject[]): Order[] {
  const orders: Order[] = [];

  for (const { type, params } of actions as unknown as BuiltIn[]) {
    if (type === 'xstate.emit') {
      orders.push(params.event);
    } else if (type === 'xstate.cancel') {
      orders.push({ type: 'unschedule', id: params.sendId });
    } else if (type !== 'xstate.raise') {
      throw new Error(`It enqueued an action that would never run. ${HOW_TO_ACT}`);
    } else if (params.delay !== undefined && params.delay < Infinity) {
      // A raise with no delay was already handled inside the transition. An endless one never comes.
      orders.push({ type: 'schedule', id: params.id, event: params.event, delay: params.delay });
    }
  }

  return orders;
}
