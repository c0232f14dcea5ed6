import type { AnyMachineSnapshot, AnyStateMachine, EventObject } from 'xstate';
import type { Address } from './addresses.ts';
import type { Directive } from './outbox.ts';
import type { Signal } from './signals.ts';
import type { ActorRecord, View } from './view.ts';

/** A chart, and how it sits among the others. */
export interface ChartDefinition {
  machine: AnyStateMachine;
  /** Selects what this chart's guards need to know of the rest. Facts are plain data. */
  facts(view: View, context: unknown, event: EventObject): unknown;
  /** Index keys beyond the chart's name and tags. */
  keys?(snapshot: AnyMachineSnapshot): string[];
  rank?(snapshot: AnyMachineSnapshot): ActorRecord['rank'];
  /** An actor of a transient chart is removed when it reaches a final state. */
  transient?: boolean;
}

export interface ProtocolDefinition {
  charts: Record<string, ChartDefinition>;
  /** Who is told SETTLED, in order. When one acts, the round starts over. */
  watchers: Address[];
  /** What becomes of a signal that no actor or no transition took. */
  unhandled(view: View, to: Address, event: Signal): Directive[];
}
