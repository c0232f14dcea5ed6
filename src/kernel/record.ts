import type { EventObject } from 'xstate';
import type { Address } from '../../machines/shared/addresses.ts';
import type { Effect } from '../../machines/shared/effects.ts';
import type { Notice } from '../../machines/shared/events.ts';
import type { Letter } from '../../machines/shared/mail.ts';
import type { Directive } from '../../machines/shared/outbox.ts';
import type { Signal } from '../../machines/shared/signals.ts';
import type { Entry } from '../../machines/shared/transcript.ts';
import type { ActorSnapshot } from '../../machines/shared/view.ts';

/** An effect that has been asked for and has no outcome yet. */
export interface PendingEffect {
  /** The record that asked for it. With the owner's address, this is its stable id. */
  seq: number;
  effect: Effect;
  repeatable: boolean;
}

export interface Timer {
  address: Address;
  event: EventObject;
  /** In running time, which stands still while the run is paused or dead. */
  due: number;
}

export type Cause =
  | Directive
  | { type: 'outcome'; address: Address; seq: number; event: Signal }
  | { type: 'timeout'; timer: string };

export interface Input {
  /** Each is drained before the next. */
  causes: Cause[];
  /** Wall-clock milliseconds, for people. No decision depends on it. */
  time: number;
  /** Running milliseconds. */
  clock: number;
  /** Whether the host starts effects now. If not, it holds them for the next live record. */
  live: boolean;
}

/** The ids of the transitions that one event set off, in order, with a space between each two. */
export type Route = string;

/**
 * One change of state within a record: who, on which event, the states then active, and by which
 * transitions. A record of format 1 has no route.
 */
export type Move = [address: Address, event: string, path: string, route?: Route];

/** Transitions that left an actor in the state that it had, after so many of the record's moves. */
export type Stay = [address: Address, event: string, movesBefore: number, route: Route];

/** XState's name for the event with which an actor begins. */
export const BEGINNING = 'xstate.init';

/** All that one input changed. Null removes; a part that is empty is left out. */
export interface JournalRecord {
  /** The format version, which the store adds. A stored record without one has version 1. */
  version?: number;
  seq: number;
  time: number;
  clock: number;
  live: boolean;
  actors?: Record<Address, ActorSnapshot | null>;
  notes?: Record<string, unknown>;
  posted?: { inbox: string; letter: Letter }[];
  taken?: { inbox: string; ids: string[] }[];
  effects?: Record<Address, PendingEffect | null>;
  aborted?: Address[];
  timers?: Record<string, Timer | null>;
  entries?: { agent: string; entry: Entry }[];
  notices?: Notice[];
  moves?: Move[];
  stays?: Stay[];
}
