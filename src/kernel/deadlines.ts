import type { Timer } from './record.ts';

/** The longest delay that `setTimeout` takes. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** Where a host gets its time from. */
export interface Clock {
  /** Milliseconds since some fixed moment. It never goes back. */
  now(): number;
  /** Calls `ring` after so long. Returns a function that calls that off. */
  after(ms: number, ring: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  after(ms, ring) {
    const timeout = setTimeout(ring, ms);
    return () => clearTimeout(timeout);
  },
};

/** Counts running time only, and rings the alarms that are set on it. */
export class Deadlines {
  readonly #fire: (id: string) => void;
  readonly #clock: Clock;
  readonly #alarms = new Map<string, () => void>();

  #elapsed: number;
  #runningSince: number | undefined;

  constructor(elapsed: number, fire: (id: string) => void, clock = systemClock) {
    this.#clock = clock;
    this.#elapsed = elapsed;
    this.#fire = fire;
  }

  now(): number {
    const sinceStart =
      this.#runningSince === undefined ? 0 : this.#clock.now() - this.#runningSince;
    return this.#elapsed + Math.floor(sinceStart);
  }

  start(timers: Map<string, Timer>): void {
    this.#runningSince = this.#clock.now();
    for (const [id, timer] of timers) this.#set(id, timer);
  }

  update(changes: Record<string, Timer | null> = {}): void {
    for (const [id, timer] of Object.entries(changes)) this.#set(id, timer);
  }

  stop(): void {
    this.#elapsed = this.now();
    this.#runningSince = undefined;
    for (const id of this.#alarms.keys()) this.#set(id, null);
  }

  #set(id: string, timer: Timer | null): void {
    this.#alarms.get(id)?.();
    this.#alarms.delete(id);
    if (!timer || this.#runningSince === undefined) return;

    const ring = () => (this.now() >= timer.due ? this.#fire(id) : this.#set(id, timer));
    const delay = Math.min(Math.max(timer.due - this.now(), 0), LONGEST_DELAY_MS);
    this.#alarms.set(id, this.#clock.after(delay, ring));
  }
}
