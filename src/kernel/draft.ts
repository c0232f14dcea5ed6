import type { Address } from '../../machines/vocabulary/addresses.ts';
import type { Inbox, Letter } from '../../machines/vocabulary/mail.ts';
import type { ActorRecord, View } from '../../machines/vocabulary/view.ts';
import { ActorIndex } from './actor-index.ts';
import type { Commit, Input, PendingEffect, Timer } from './commit.ts';
import { withLetter, withoutLetters } from './inbox.ts';
import type { World } from './world.ts';

/** A commit in the making, and the world as it will be with it. The world itself is not touched. */
export class Draft implements View {
  readonly commit: Commit;

  readonly #world: World;
  readonly #actors: Base<ActorRecord>;
  readonly #index: ActorIndex;
  readonly #inboxes = new Map<string, Inbox>();

  constructor(world: World, { time, clock, live }: Input) {
    this.commit = { seq: world.seq + 1, time, clock, live };
    this.#world = world;
    this.#actors = { get: (address) => world.actor(address) };
    this.#index = new ActorIndex(
      (address) => this.actor(address)?.rank?.priority ?? 0,
      world.index,
    );
  }

  actor(address: Address): ActorRecord | undefined {
    return current(this.commit.actors, this.#actors, address);
  }

  effect(address: Address): PendingEffect | undefined {
    return current(this.commit.effects, this.#world.effects, address);
  }

  timer(id: string): Timer | undefined {
    return current(this.commit.timers, this.#world.timers, id);
  }

  note(key: string): unknown {
    return current(this.commit.notes, this.#world.notes, key);
  }

  under(key: string): readonly Address[] {
    return this.#index.under(key);
  }

  inbox(name: string): Inbox {
    return this.#inboxes.get(name) ?? this.#world.inbox(name);
  }

  setActor(address: Address, record: ActorRecord | null): void {
    this.#index.move(address, this.actor(address), record ?? undefined);
    this.commit.actors = change(this.commit.actors, this.#actors, address, record);
  }

  setEffect(address: Address, pending: PendingEffect | null): void {
    this.commit.effects = change(this.commit.effects, this.#world.effects, address, pending);
  }

  setTimer(id: string, timer: Timer | null): void {
    this.commit.timers = change(this.commit.timers, this.#world.timers, id, timer);
  }

  setNote(key: string, value: unknown): void {
    this.commit.notes = change(this.commit.notes, this.#world.notes, key, value);
  }

  post(inbox: string, draft: Omit<Letter, 'id'>): void {
    const number = this.#world.letterCount + (this.commit.posted?.length ?? 0) + 1;
    const letter = { ...draft, id: `msg_${number}` };

    this.#inboxes.set(inbox, withLetter(this.inbox(inbox), letter));
    this.append('posted', { inbox, letter });
  }

  take(inbox: string, ids: string[]): void {
    this.#inboxes.set(inbox, withoutLetters(this.inbox(inbox), ids));
    this.append('taken', { inbox, ids });
  }

  append<Part extends ListPart>(part: Part, item: NonNullable<Commit[Part]>[number]): void {
    const lists: { [P in ListPart]?: unknown[] } = this.commit;
    lists[part] ??= [];
    lists[part].push(item);
  }
}

type ListPart = 'posted' | 'taken' | 'aborted' | 'entries' | 'notices' | 'moves';
type Base<Value> = { get(key: string): Value | undefined };
type Changes<Value> = Record<string, Value | null> | undefined;

function current<Value>(changes: Changes<Value>, base: Base<Value>, key: string) {
  const changed = changes?.[key];
  return changed === undefined ? base.get(key) : (changed ?? undefined);
}

/** What comes and goes within one commit leaves no trace in it. */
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
