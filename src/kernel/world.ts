import type { Address } from '../../machines/shared/addresses.ts';
import type { Inbox } from '../../machines/shared/mail.ts';
import type { ActorSnapshot, View } from '../../machines/shared/view.ts';
import { ActorIndex } from './actor-index.ts';
import { EMPTY_INBOX, withLetter, withoutLetters } from './inbox.ts';
import type { JournalRecord, PendingEffect, Timer } from './record.ts';

/** The state of a run: a fold over its records. Folding executes no chart code. */
export class World implements View {
  seq = 0;
  clock = 0;
  letterCount = 0;

  /**
   * Null for an actor that is gone. A call's address is used over and over, and a key that is
   * deleted and set again makes a large Map slower each time.
   */
  #actors = new Map<Address, ActorSnapshot | null>();

  notes = new Map<string, unknown>();
  inboxes = new Map<string, Inbox>();
  timers = new Map<string, Timer>();
  effects = new Map<Address, PendingEffect>();

  /** The last live record. Effects that later records asked for have certainly not started. */
  startedUpTo = 0;

  readonly index = new ActorIndex((address) => this.actor(address)?.rank?.priority ?? 0);

  actor(address: Address): ActorSnapshot | undefined {
    return this.#actors.get(address) ?? undefined;
  }

  /** Every actor that exists. */
  get actors(): [Address, ActorSnapshot][] {
    return [...this.#actors].filter(
      (entry): entry is [Address, ActorSnapshot] => entry[1] !== null,
    );
  }

  under(key: string): readonly Address[] {
    return this.index.under(key);
  }

  note(key: string): unknown {
    return this.notes.get(key);
  }

  inbox(name: string): Inbox {
    return this.inboxes.get(name) ?? EMPTY_INBOX;
  }

  apply(record: JournalRecord): void {
    this.seq = record.seq;
    this.clock = record.clock;
    if (record.live) this.startedUpTo = record.seq;

    for (const [address, snapshot] of Object.entries(record.actors ?? {})) {
      this.index.move(address, this.actor(address), snapshot ?? undefined);
      this.#actors.set(address, snapshot);
    }

    for (const { inbox, letter } of record.posted ?? []) {
      this.inboxes.set(inbox, withLetter(this.inbox(inbox), letter));
      this.letterCount += 1;
    }
    for (const { inbox, ids } of record.taken ?? []) {
      this.inboxes.set(inbox, withoutLetters(this.inbox(inbox), ids));
    }

    putAll(this.notes, record.notes);
    putAll(this.timers, record.timers);
    putAll(this.effects, record.effects);
  }

  /** An independent copy. Snapshots, notes and inboxes never change in place, so they are shared. */
  clone(): World {
    const copy = new World();

    copy.seq = this.seq;
    copy.clock = this.clock;
    copy.letterCount = this.letterCount;
    copy.startedUpTo = this.startedUpTo;
    copy.#actors = new Map(this.actors);
    copy.notes = new Map(this.notes);
    copy.inboxes = new Map(this.inboxes);
    copy.timers = new Map(this.timers);
    copy.effects = new Map(this.effects);
    this.index.copyTo(copy.index);

    return copy;
  }
}

function putAll<Value>(map: Map<string, Value>, changes: Record<string, Value | null> = {}): void {
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) map.delete(key);
    else map.set(key, value);
  }
}
