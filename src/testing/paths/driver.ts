import { setImmediate } from 'node:timers/promises';
import type { Address } from '../../../machines/shared/addresses.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { runIs } from '../../../machines/shared/select.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import { Host } from '../../kernel/host.ts';
import type { Cause, JournalRecord } from '../../kernel/record.ts';
import type { Protocol } from '../../kernel/step.ts';
import { World } from '../../kernel/world.ts';
import { memoryJournal } from '../../store/memory-journal.ts';
import { nameOf } from '../../verify/surroundings/effects.ts';
import type { Stimulus } from '../../verify/surroundings/state.ts';
import { ManualClock } from './manual-clock.ts';

/** An effect that the host has started, and that no choice has ended. */
export interface StartedEffect {
  /** Its kind and subject, such as `model.call ann`. */
  name: string;
  effect: Effect;
  /** Aborted once the host no longer wants it. */
  signal: AbortSignal;
  startedWhilePaused: boolean;
}

/** No time passes for a paused run, so any patience lasts. */
const PATIENCE_MS = 1;

/** The real host on a journal. Its effects end, and its time passes, only when a choice says so. */
export class HostDriver {
  world = new World();

  readonly #protocol: Protocol;
  /** By the id that the host gives them. */
  readonly #started = new Map<string, StartedEffect & { end(event: Signal): void }>();

  #store = memoryJournal<JournalRecord>();
  #clock = new ManualClock();
  #host: Host | undefined;
  #failure: { error: unknown } | undefined;

  constructor(protocol: Protocol) {
    this.#protocol = protocol;
  }

  get records(): readonly JournalRecord[] {
    return this.#store.records;
  }

  get effects(): StartedEffect[] {
    return [...this.#started.values()];
  }

  /** Resolves once all is synced, with the answers to what the choice asked from outside. */
  async play(stimulus: Stimulus): Promise<Signal<'ANSWER'>[]> {
    const isNew = !this.#host || stimulus.changes?.live;
    if (isNew) await this.#open();
    const host = this.#host as Host;

    const causes = await stimulus.causes();
    const step = await (isNew ? host.start(causes) : this.#deliver(host, stimulus, causes));
    await this.#synced();

    if (host.live && runIs(this.world, 'paused')) {
      void host.suspend(PATIENCE_MS);
      await this.#synced();
    }
    return step?.answers ?? [];
  }

  #deliver(host: Host, { choice }: Stimulus, causes: Cause[]) {
    const [cause] = causes;

    if (choice.type === 'wait') {
      // A very long wait takes several alarms, of which only the last leads to a record.
      const { seq } = this.world;
      this.#clock.advance(choice.ms);
      while (this.world.seq === seq && this.#clock.ringNext());
      return undefined;
    }
    if (choice.type !== 'end' || cause?.type !== 'outcome') return host.submit(causes);

    const id = `${cause.seq} ${cause.address}`;
    const started = this.#started.get(id);
    if (!started) throw new Error(`The host is not running ${choice.effect}.`);

    this.#started.delete(id);
    started.end(cause.event);
    return undefined;
  }

  /** A new process. It has nothing of the last one but what that wrote to the journal. */
  async #open(): Promise<void> {
    this.#started.clear();
    this.#clock = new ManualClock();
    this.#store = memoryJournal(this.records);
    this.world = new World();

    const journal = await this.#store.acquire();
    for await (const records of journal.read()) {
      for (const record of records) this.world.apply(record);
    }

    const fail = (error: unknown) => {
      this.#failure ??= { error };
      return [];
    };
    this.#host = new Host({
      protocol: this.#protocol,
      world: this.world,
      journal,
      clock: this.#clock,
      perform: (effect, id, signal) => this.#perform(effect, id, signal),
      recorded: () => {},
      blocked: fail,
      broken: fail,
    });
  }

  #perform(effect: Effect, id: string, signal: AbortSignal): Promise<Signal> {
    const [seq, address] = id.split(' ') as [string, Address];
    if (Number(seq) > this.records.length) throw new Error(`${id} ran before its sync.`);

    return new Promise((end) => {
      const name = nameOf(address, effect);
      this.#started.set(id, { name, effect, signal, startedWhilePaused: !this.#host?.live, end });
    });
  }

  async #synced(): Promise<void> {
    do await setImmediate();
    while (!this.#failure && this.records.length < this.world.seq);

    if (this.#failure) throw this.#failure.error;
  }
}
