import type { Address } from '../../machines/vocabulary/addresses.ts';
import type { Inbox } from '../../machines/vocabulary/mail.ts';
import type { ActorRecord, View } from '../../machines/vocabulary/view.ts';
import { ActorIndex } from './actor-index.ts';
import type { Commit, PendingEffect, Timer } from './commit.ts';
import { EMPTY_INBOX, withLetter, withoutLetters } from './inbox.ts';

/** The state of a run: a fold over its commits. Folding executes no chart code. */
export class World implements View {
  seq = 0;
  clock = 0;
  letterCount = 0;

  /**
   * Null for an actor that is gone. A call's address is used over and over, and a key that is
   * deleted and set again makes a large Map slower each time.
   */
  #actors = new Map<Address, ActorRecord | null>();

  notes = new Map<string, unknown>();
  inboxes = new Map<string, Inbox>();
  timers = new Map<string, Timer>();
  effects = new Map<Address, PendingEffect>();

  /** The last live commit. Effects that later commits asked for have certainly not started. */
  startedUpTo = 0;

  readonly index = new ActorIndex((address) => this.actor(address)?.rank?.priority ?? 0);

  actor(address: Address): ActorRecord | undefined {
    return this.#actors.get(address) ?? undefined;
  }

  /** Every actor that exists. */
  get actors(): [Address, ActorRecord][] {
    return [...this.#actors].filter((entry): entry is [Address, ActorRecord] => entry[1] !== null);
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

  apply(commit: Commit): void {
    this.seq = commit.seq;
    this.clock = commit.clock;
    if (commit.live) this.startedUpTo = commit.seq;

    for (const [address, record] of Object.entries(commit.actors ?? {})) {
      this.index.move(address, this.actor(address), record ?? undefined);
      this.#actors.set(address, record);
    }

    for (const { inbox, letter } of commit.posted ?? []) {
      this.inboxes.set(inbox, withLetter(this.inbox(inbox), letter));
      this.letterCount += 1;
    }
    for (const { inbox, ids } of commit.taken ?? []) {
      this.inboxes.set(inbox, withoutLetters(this.inbox(inbox), ids));
    }

    putAll(this.notes, commit.notes);
    putAll(this.timers, commit.timers);
    putAll(this.effects, commit.effects);
  }

  /** An independent copy. Records, notes and inboxes never change in place, so they are shared. */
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
