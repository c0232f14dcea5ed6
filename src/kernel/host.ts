import type { Address } from '../../machines/shared/addresses.ts';
import type { Effect } from '../../machines/shared/effects.ts';
import type { Signal } from '../../machines/shared/signals.ts';
import { type Clock, Deadlines, systemClock } from './deadlines.ts';
import { QuietWatchers } from './quiet-watchers.ts';
import type { Cause, JournalRecord, PendingEffect } from './record.ts';
import { lost, lostEffects } from './recovery.ts';
import { type Protocol, type Step, step } from './step.ts';
import type { World } from './world.ts';

export interface HostOptions {
  protocol: Protocol;
  world: World;
  /** `append` resolves once the record is synced. */
  journal: { append(record: JournalRecord): Promise<void> };
  /** Performs an effect. `id` is the same each time that one effect runs. */
  perform(effect: Effect, id: string, signal: AbortSignal): Promise<Signal>;
  /** What to tell the charts when an effect rejects. It stays pending, for the next start. */
  blocked(error: unknown): Cause[];
  /** Hears of each record once it is synced, and before its effects start. */
  recorded(record: JournalRecord, answers: Step['answers']): void;
  /** The journal or a chart failed. The host has stopped, and the run is as last synced. */
  broken(error: unknown): void;
  /** By default, the system's. */
  clock?: Clock;
}

interface Running {
  pending: PendingEffect;
  controller: AbortController;
}

/**
 * The loop around `step`: write, then act.
 *
 * A host that has not been started still records inputs, but holds their effects and its clock.
 * That is how a person acts on a stopped run.
 */
export class Host {
  readonly #options: HostOptions;
  readonly #deadlines: Deadlines;
  readonly #quiet = new QuietWatchers();
  readonly #running = new Map<Address, Running>();
  readonly #unfinished = new Set<Promise<void>>();

  #live = false;
  #failure: { error: unknown } | undefined;
  #lastSync: Promise<unknown> = Promise.resolve();

  constructor(options: HostOptions) {
    this.#options = options;
    const fire = (timer: string) => this.#post([{ type: 'timeout', timer }]);
    this.#deadlines = new Deadlines(options.world.clock, fire, options.clock);
  }

  get live(): boolean {
    return this.#live;
  }

  /** Records one input. Resolves once the record is synced. */
  submit(causes: Cause[]): Promise<Step> {
    const synced = this.#record(causes);
    this.#lastSync = synced.catch((error) => this.#break(error));
    return synced;
  }

  /** Records `causes`, reports what a crash cut off, and sets effects and timers going. */
  async start(causes: Cause[]): Promise<Step> {
    if (this.#live) return this.submit(causes);

    const { world } = this.#options;
    const inherited = [...world.effects];

    // An outcome lets its batch go on, and `causes` may be there to stop that.
    const all = [...causes, ...lostEffects(world)];
    this.#live = true;
    this.#deadlines.start(world.timers);
    const result = await this.submit(all);

    for (const [address, pending] of inherited) this.#launch(address, pending);
    return result;
  }

  /** Starts nothing more, and gives effects that could not run again `patienceMs` to end. */
  async suspend(patienceMs: number): Promise<void> {
    this.#live = false;
    this.#deadlines.stop();

    // Records that were made while live count as started, so their effects must start.
    await this.#lastSync;
    for (const { pending, controller } of this.#running.values()) {
      if (pending.repeatable) controller.abort();
    }

    const { clock = systemClock } = this.#options;
    const callOff = clock.after(patienceMs, () => this.abortAll());
    await Promise.all(this.#unfinished);
    callOff();
    await this.#lastSync;
  }

  abortAll(): void {
    for (const { controller } of this.#running.values()) controller.abort();
  }

  async #record(causes: Cause[]): Promise<Step> {
    if (this.#failure) throw this.#failure.error;
    const { protocol, world, journal, recorded } = this.#options;

    const input = { causes, time: Date.now(), clock: this.#deadlines.now(), live: this.#live };
    const result = step(protocol, world, input, this.#quiet);
    const { commit } = result;

    // The next input may step from this state at once. Its record cannot be synced before this one.
    world.apply(commit);
    this.#deadlines.update(commit.timers);
    await journal.append(commit);

    recorded(commit, result.answers);
    this.#act(commit);
    return result;
  }

  #act(record: JournalRecord): void {
    for (const [address, pending] of Object.entries(record.effects ?? {})) {
      this.#running.get(address)?.controller.abort();
      if (pending && record.live) this.#launch(address, pending);
    }
    for (const address of record.aborted ?? []) this.#running.get(address)?.controller.abort();
  }

  #launch(address: Address, pending: PendingEffect): void {
    if (this.#failure || this.#options.world.effects.get(address) !== pending) return;

    const controller = new AbortController();
    const ended = this.#perform(address, pending, controller.signal).finally(() => {
      this.#unfinished.delete(ended);
      if (this.#running.get(address)?.pending === pending) this.#running.delete(address);
    });

    this.#running.set(address, { pending, controller });
    this.#unfinished.add(ended);
  }

  async #perform(address: Address, pending: PendingEffect, signal: AbortSignal): Promise<void> {
    const { perform, blocked } = this.#options;
    const { seq, effect, repeatable } = pending;

    try {
      const event = await perform(effect, `${seq} ${address}`, signal);
      // What a repeatable effect says when cut short is no outcome. It will run again.
      if (!(repeatable && signal.aborted)) this.#post([{ type: 'outcome', address, seq, event }]);
    } catch (error) {
      if (!signal.aborted) this.#post(blocked(error));
      else if (!repeatable) this.#post([lost(address, seq)]);
    }
  }

  /** Submits with nobody waiting. A failure reaches `broken`. */
  #post(causes: Cause[]): void {
    void this.submit(causes);
  }

  #break(error: unknown): void {
    if (this.#failure) return;

    this.#failure = { error };
    this.#live = false;
    this.#deadlines.stop();
    this.abortAll();
    this.#options.broken(error);
  }
}
