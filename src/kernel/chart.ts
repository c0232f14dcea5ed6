import {
  type ActorLogic,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type EventObject,
  type ExecutableActionObject,
  initialTransition,
  transition,
} from 'xstate';
import { listed } from '../../machines/vocabulary/addresses.ts';
import type { ChartDefinition } from '../../machines/vocabulary/definition.ts';
import type { Directive } from '../../machines/vocabulary/outbox.ts';
import type { ActorRecord, View } from '../../machines/vocabulary/view.ts';

/** A chart's `after` becomes a stored deadline, so that it outlives the process. */
export type Order =
  | Directive
  | { type: 'schedule'; id: string; event: EventObject; delay: number }
  | { type: 'unschedule'; id: string };

export interface Reaction {
  /** The same object if nothing changed; null if the actor is gone. */
  record: ActorRecord | null;
  value: ActorRecord['value'];
  orders: Order[];
}

/** A statechart as the kernel runs it: pure functions from stored records to stored records. */
export interface Chart {
  begin(input: unknown): Reaction;
  facts(view: View, record: ActorRecord, event: EventObject): unknown;
  /** Undefined if no transition takes the event. */
  react(record: ActorRecord, event: EventObject): Reaction | undefined;
}

/**
 * XState's pure functions first build a throwaway actor, and so run the chart's initial transition
 * every time. That is a third of a step's cost. This logic has no initial state unless asked for one.
 */
function lazily(machine: AnyStateMachine) {
  const unborn = { status: 'active' } as AnyMachineSnapshot;

  const logic: ActorLogic<AnyMachineSnapshot, EventObject, { input: unknown } | undefined> = {
    transition: (snapshot, event, scope) => machine.transition(snapshot, event, scope),
    getInitialSnapshot: (scope, birth) =>
      birth ? machine.getInitialSnapshot(scope, birth.input) : unborn,
    getPersistedSnapshot: (snapshot) => snapshot,
  };
  return logic;
}

export function compileChart(name: string, definition: ChartDefinition): Chart {
  const { machine } = definition;
  const logic = lazily(machine);
  const snapshots = new WeakMap<ActorRecord, AnyMachineSnapshot>();

  function snapshotOf(record: ActorRecord): AnyMachineSnapshot {
    const snapshot =
      snapshots.get(record) ??
      machine.resolveState({ value: record.value, context: record.context });
    snapshots.set(record, snapshot);
    return snapshot;
  }

  function recordOf(snapshot: AnyMachineSnapshot): ActorRecord | null {
    if (snapshot.status === 'done' && definition.transient) return null;

    const { value, context } = snapshot;
    const tags = [...snapshot.tags].map((tag) => `#${tag}`);
    const keys = [listed.chart(name), ...tags, ...(definition.keys?.(snapshot) ?? [])];
    const priority = definition.priority?.(context);

    const record = priority ? { value, context, keys, priority } : { value, context, keys };
    snapshots.set(record, snapshot);
    return record;
  }

  return {
    begin(input) {
      const [snapshot, actions] = initialTransition(logic, { input });
      return { record: recordOf(snapshot), value: snapshot.value, orders: ordersOf(actions) };
    },

    facts: (view, record, event) => definition.facts(view, record.context, event),

    react(record, event) {
      const before = snapshotOf(record);
      // Most SETTLED signals change nothing, and `can` finds that out at a tenth of the cost.
      if (before.status !== 'active' || !before.can(event)) return undefined;

      const [after, actions] = transition(logic, before, event);
      if (after.status === 'error') throw after.error;

      const unchanged = after.context === before.context && before.matches(after.value);
      return {
        record: unchanged ? record : recordOf(after),
        value: after.value,
        orders: ordersOf(actions),
      };
    },
  };
}

type BuiltIn =
  | { type: 'xstate.emit'; params: { event: Directive } }
  | { type: 'xstate.raise'; params: { id: string; event: EventObject; delay?: number } }
  | { type: 'xstate.cancel'; params: { sendId: string } };

function ordersOf(actions: ExecutableActionObject[]): Order[] {
  const orders: Order[] = [];

  for (const { type, params } of actions as unknown as BuiltIn[]) {
    if (type === 'xstate.emit') orders.push(params.event);
    if (type === 'xstate.cancel') orders.push({ type: 'unschedule', id: params.sendId });

    // A raise with no delay was already handled inside the transition. An endless one never comes.
    if (type === 'xstate.raise' && params.delay !== undefined && params.delay < Infinity) {
      orders.push({ type: 'schedule', id: params.id, event: params.event, delay: params.delay });
    }
  }

  return orders;
}
