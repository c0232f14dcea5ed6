import type { AnyMachineSnapshot, EventObject, ExecutableActionObject } from 'xstate';
import { listed } from '../../machines/vocabulary/addresses.ts';
import type { ChartDefinition } from '../../machines/vocabulary/definition.ts';
import type { Directive } from '../../machines/vocabulary/outbox.ts';
import type { ActorRecord, View } from '../../machines/vocabulary/view.ts';
import { initialTransition, transition } from './pure.ts';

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

export function compileChart(name: string, definition: ChartDefinition): Chart {
  const { machine } = definition;

  // A record carries its live snapshot out of sight. A WeakMap would slow every collection.
  const LIVE = Symbol(name);
  const attach = (record: ActorRecord, snapshot: AnyMachineSnapshot) =>
    Object.defineProperty(record, LIVE, { value: snapshot });

  function snapshotOf(record: ActorRecord & { [LIVE]?: AnyMachineSnapshot }): AnyMachineSnapshot {
    if (record[LIVE]) return record[LIVE];

    const snapshot = machine.resolveState({ value: record.value, context: record.context });
    attach(record, snapshot);
    return snapshot;
  }

  function recordOf(snapshot: AnyMachineSnapshot): ActorRecord | null {
    if (snapshot.status === 'done' && definition.transient) return null;

    const { value, context } = snapshot;
    const tags = [...snapshot.tags].map((tag) => `#${tag}`);
    const keys = [listed.chart(name), ...tags, ...(definition.keys?.(snapshot) ?? [])];
    const rank = definition.rank?.(snapshot);

    const record = rank ? { value, context, keys, rank } : { value, context, keys };
    return attach(record, snapshot);
  }

  return {
    begin(input) {
      const [snapshot, actions] = initialTransition(machine, input);
      return { record: recordOf(snapshot), value: snapshot.value, orders: ordersOf(actions) };
    },

    facts: (view, record, event) => definition.facts(view, record.context, event),

    react(record, event) {
      const before = snapshotOf(record);
      // Most SETTLED signals change nothing, and `can` finds that out at a tenth of the cost.
      if (before.status !== 'active' || !before.can(event)) return undefined;

      const [after, actions] = transition(machine, before, event);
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
