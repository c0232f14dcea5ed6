import { setImmediate } from 'node:timers/promises';
import { vi } from 'vitest';
import type { Effect } from '../../machines/shared/effects.ts';
import { DEAD_LETTERS } from '../../machines/shared/mail.ts';
import { all, runIs, the } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { Signal } from '../../machines/shared/signals.ts';
import { stateOf } from '../../machines/shared/view.ts';
import { Host } from '../../src/kernel/host.ts';
import type { Cause, JournalRecord } from '../../src/kernel/record.ts';
import type { Protocol } from '../../src/kernel/step.ts';
import { World } from '../../src/kernel/world.ts';
import { type MemoryJournal, memoryJournal } from '../../src/store/memory-journal.ts';
import { causesOf, jobOf, opening, outcomeOf } from './inputs.ts';
import { bySender, type End, type Move, type Observation } from './moves.ts';

interface Job {
  effect: Effect;
  signal: AbortSignal;
  startedWhilePaused: boolean;
  end(outcome: Signal): void;
}

/** The real host on a journal. Its effects end, and its time passes, only when a move says so. */
export class Stage {
  readonly #protocol: Protocol;
  readonly #jobs = new Map<string, Job>();
  readonly #answers: [string, boolean][] = [];

  #store: MemoryJournal<JournalRecord> = memoryJournal();
  #world = new World();
  #host!: Host;

  constructor(protocol: Protocol) {
    this.#protocol = protocol;
  }

  get world(): World {
    return this.#world;
  }

  async begin(settings: Settings): Promise<void> {
    await this.#open();
    await this.#host.start(opening(settings));
  }

  async play(move: Move, id: string): Promise<void> {
    if (move.type === 'end') {
      this.#end(move);
    } else if (move.type === 'wait') {
      vi.advanceTimersByTime(move.ms);
    } else if (move.type === 'restart') {
      await this.#open();
      await this.#host.start(causesOf(move, this.#world));
    } else {
      await this.#submit(causesOf(move, this.#world), id);
    }

    await this.#synced();
    if (this.#host.live && runIs(this.#world, 'paused')) {
      void this.#host.suspend(60_000);
      await this.#synced();
    }
  }

  observe(): Observation {
    const world = this.#world;
    const isPaused = runIs(world, 'paused');
    const { pause, outcome } = the(world, 'run').context;
    const teammates = all(world, 'teammate');
    const names = ['lead', ...teammates.map(({ context }) => context.name)];
    const entries = this.#store.records.flatMap((commit) => commit.entries ?? []);

    const historyOf = (name: string) =>
      entries.flatMap(({ agent, entry }) =>
        agent === name && entry.kind === 'mail' ? entry.id : [],
      );
    const results = entries.flatMap(({ entry }): [string, boolean][] =>
      entry.kind === 'result' ? [[entry.call, entry.isError]] : [],
    );

    const answers: Observation['answers'] = {};
    for (const [call, isError] of [...results, ...this.#answers]) {
      answers[call] = (answers[call] ?? '') + (isError ? 'error' : 'ok');
    }

    return {
      run: words(stateOf(the(world, 'run')), pause?.reason, outcome),
      jobs: [...this.#jobs]
        .filter(([, job]) => (isPaused ? job.startedWhilePaused : !isForgotten(job)))
        .map(([name, { signal }]) => words(name, signal.aborted && 'cut short'))
        .sort(),
      tasks: table(all(world, 'task'), (task) => {
        const { id, owner } = task.context;
        const isHeld = ['in_progress', 'integrating', 'releasing'].includes(stateOf(task));
        return [id, words(stateOf(task), isHeld && owner)];
      }),
      members: {
        lead: stateOf(the(world, 'lead')),
        ...table(teammates, (one) => [one.context.name, words(stateOf(one), one.context.task)]),
      },
      gates: table(all(world, 'plan-gate'), (gate) => [gate.context.task, stateOf(gate)]),
      requests: table([...all(world, 'approval'), ...all(world, 'shutdown')], (request) => [
        request.context.id,
        stateOf(request),
      ]),
      answers,
      unread: table(names, (name) => [name, bySender(world.inbox(name).letters)]),
      read: table(names, (name) => [name, bySender(this.#letters(historyOf(name)))]),
      deadLetters: world.inbox(DEAD_LETTERS).letters.length,
    };
  }

  /** A new process. It has nothing of the last one but what that wrote to the journal. */
  async #open(): Promise<void> {
    vi.clearAllTimers();
    this.#jobs.clear();
    this.#store = memoryJournal(this.#store.records);
    this.#world = new World();

    const journal = await this.#store.acquire();
    for await (const commits of journal.read()) {
      for (const commit of commits) this.#world.apply(commit);
    }

    const rethrow = (error: unknown) => {
      throw error;
    };
    this.#host = new Host({
      protocol: this.#protocol,
      world: this.#world,
      journal,
      perform: (effect, id, signal) => this.#perform(effect, id, signal),
      recorded: () => {},
      blocked: rethrow,
      broken: rethrow,
    });
  }

  #perform(effect: Effect, id: string, signal: AbortSignal): Promise<Signal> {
    const [seq, address] = id.split(' ');
    if (Number(seq) > this.#store.records.length) throw new Error(`${id} ran before its sync.`);

    return new Promise((end) => {
      const startedWhilePaused = !this.#host.live;
      this.#jobs.set(jobOf(address, effect), { effect, signal, startedWhilePaused, end });
    });
  }

  #end(move: End): void {
    const job = this.#jobs.get(move.job);
    if (!job) throw new Error(`The host is not running ${move.job}.`);

    this.#jobs.delete(move.job);
    job.end(outcomeOf(job.effect, move, this.#world));
  }

  async #submit(causes: Cause[], id: string): Promise<void> {
    const { answers } = await this.#host.submit(causes);
    const own = answers.filter(({ call }) => call === 'outside');
    this.#answers.push(...own.map(({ isError }, n): [string, boolean] => [`${id}.${n}`, isError]));

    if (this.#host.live || !runIs(this.#world, 'closing')) return;
    await this.#open();
    await this.#host.start([]);
  }

  async #synced(): Promise<void> {
    do await setImmediate();
    while (this.#store.records.length < this.#world.seq);
  }

  #letters(ids: string[]) {
    const posted = this.#store.records.flatMap((commit) => commit.posted ?? []);
    return ids.flatMap((id) => posted.find(({ letter }) => letter.id === id)?.letter ?? []);
  }
}

/** A model call that is cut short still has to be paid for. Of any other job, that is the end. */
function isForgotten({ effect, signal }: Job): boolean {
  return signal.aborted && !effect.kind.startsWith('model');
}

function words(...parts: unknown[]): string {
  return parts.filter(Boolean).join(' ');
}

function table<Item, Value>(items: Item[], row: (item: Item) => [string, Value]) {
  return Object.fromEntries(items.map(row));
}
