import type { Address } from '../../machines/shared/addresses.ts';
import type { Inbox, Letter } from '../../machines/shared/mail.ts';
import type { ActorSnapshot, View } from '../../machines/shared/view.ts';
import { ActorIndex } from './actor-index.ts';
import { withLetter, withoutLetters } from './inbox.ts';
import type { Input, JournalRecord, PendingEffect, Timer } from './record.ts';
import type { World } from './world.ts';

/** A record in the making, and the world as it will be with it. The world itself is not touched. */
export class Transaction implements View {
  readonly record: JournalRecord;
  /** The addresses, index keys, notes and inboxes that it has changed, with repeats. */
  readonly changed: string[] = [];

  readonly #world: World;
  readonly #actors: Base<ActorSnapshot>;
  readonly #index: ActorIndex;
  readonly #inboxes = new Map<string, Inbox>();

  constructor(world: World, { time, clock, live }: Input) {
    this.record = { seq: world.seq + 1, time, clock, live };
    this.#world = world;
    this.#actors = { get: (address) => world.actor(address) };
    this.#index = new ActorIndex(
      (address) => this.actor(address)?.rank?.priority ?? 0,
      world.index,
    );
  }

  get clock(): number {
    return this.record.clock;
  }

  actor(address: Address): ActorSnapshot | undefined {
    return current(this.record.actors, this.#actors, address);
  }

  effect(address: Address): PendingEffect | undefined {
    return current(this.record.effects, this.#world.effects, address);
  }

  timer(id: string): Timer | undefined {
    return current(this.record.timers, this.#world.timers, id);
  }

  note(key: string): unknown {
    return current(this.record.notes, this.#world.notes, key);
  }

  under(key: string): readonly Address[] {
    return this.#index.under(key);
  }

  inbox(name: string): Inbox {
    return this.#inboxes.get(name) ?? this.#world.inbox(name);
  }

  setActor(address: Address, snapshot: ActorSnapshot | null): void {
    const { changed } = this;
    changed.push(address);
    this.#index.move(address, this.actor(address), snapshot ?? undefined, (key) =>
      changed.push(key),
    );
    this.record.actors = change(this.record.actors, this.#actors, address, snapshot);
  }

  setEffect(address: Address, pending: PendingEffect | null): void {
    // An abort was meant for the effect that this replaces, and must not reach the new one.
    const { aborted } = this.record;
    if (aborted) this.record.aborted = aborted.filter((other) => other !== address);

    this.record.effects = change(this.record.effects, this.#world.effects, address, pending);
  }

  setTimer(id: string, timer: Timer | null): void {
    this.record.timers = change(this.record.timers, this.#world.timers, id, timer);
  }

  setNote(key: string, value: unknown): void {
    this.changed.push(key);
    this.record.notes = change(this.record.notes, this.#world.notes, key, value);
  }

  post(inbox: string, draft: Omit<Letter, 'id'>): void {
    const number = this.#world.letterCount + (this.record.posted?.length ?? 0) + 1;
    const letter = { ...draft, id: `msg_${number}` };

    this.changed.push(inbox);
    this.#inboxes.set(inbox, withLetter(this.inbox(inbox), letter));
    this.append('posted', { inbox, letter });
  }

  take(inbox: string, ids: string[]): void {
    this.changed.push(inbox);
    this.#inboxes.set(inbox, withoutLetters(this.inbox(inbox), ids));
    this.append('taken', { inbox, ids });
  }

  append<Part extends ListPart>(part: Part, item: NonNullable<JournalRecord[Part]>[number]): void {
    const lists: { [P in ListPart]?: unknown[] } = this.record;
    lists[part] ??= [];
    lists[part].push(item);
  }
}

type ListPart = 'posted' | 'taken' | 'aborted' | 'entries' | 'notices' | 'moves' | 'stays';
type Base<Value> = { get(key: string): Value | undefined };
type Changes<Value> = Record<string, Value | null> | undefined;

function current<Value>(changes: Changes<Value>, base: Base<Value>, key: string) {
  const changed = changes?.[key];
  return changed === undefined ? base.get(key) : (changed ?? undefined);
}

/** What comes and goes within one record leaves no trace in it. */
function change<Value>(
  changes: Changes<Value>,
  base: Base<Value>,
  key: string,
  value: Value | null,
): Changes<Value> {
  if (value === null && base.get(key) === undefined) {
    delete changes?.[key];
    return changes;
  }

  const next = changes ?? {};
  next[key] = value;
  return next;
}
