import type { AnyMachineSnapshot, AnyStateMachine, EventObject } from 'xstate';
import type { Address } from './addresses.ts';
import type { OwnEffect } from './effects.ts';
import type { Directive } from './outbox.ts';
import type { OwnSignal, Signal } from './signals.ts';
import type { ActorSnapshot, View } from './view.ts';

/** A chart, and how it sits among the others. */
export interface ChartDefinition {
  machine: AnyStateMachine;
  /** Selects what this chart's guards need to know of the rest. Facts are plain data. */
  facts?(view: View, context: unknown, event: EventObject): unknown;
  /** Index keys beyond the chart's name and tags. */
  keys?(snapshot: AnyMachineSnapshot): string[];
  rank?(snapshot: AnyMachineSnapshot): ActorSnapshot['rank'];
  /** An actor of a transient chart is removed when it reaches a final state. */
  transient?: boolean;
  /** Every run has one actor of this chart, with the chart's name as its address and no input. */
  singleton?: boolean;
  /** Set by `withChart`. The kernel then checks at each step that what the chart did can be stored. */
  isUsers?: boolean;
}

/** What an effect's handler is told of its run. */
export interface HandlerContext {
  /** The same each time that one effect runs, so it can serve as an idempotency key. */
  id: string;
  /** Aborts when the run pauses, or the chart no longer wants the result. */
  signal: AbortSignal;
  view: View;
  /** The root of the user's checkout. Its git store has the commits of the run. */
  root: string;
}

/** An effect that a protocol adds. Its result is an event for the actor that started it. */
export interface EffectDefinition<Work extends OwnEffect = OwnEffect> {
  /** Runs in the run's own process, outside the sandbox. If it throws, the run pauses. */
  run(effect: Work, context: HandlerContext): Promise<OwnSignal> | OwnSignal;
  /** Stand in for `run` in the checker and in generated tests. The first is the usual one. */
  samples: OwnSignal[];
}

export interface ProtocolDefinition {
  charts: Record<string, ChartDefinition>;
  /** By kind. The built-in effects have handlers in the host, and need none here. */
  effects?: Record<string, EffectDefinition>;
  /** Who is told SETTLED, in order: an address, or all under an index key. When one acts, the round starts over. */
  watchers: Address[];
  /** What becomes of a signal that no actor or no transition took. */
  unhandled(view: View, to: Address, event: Signal): Directive[];
}
