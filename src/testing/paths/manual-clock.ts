import type { Clock } from '../../kernel/deadlines.ts';

/** A clock that moves, and rings, only when it is told to. */
export class ManualClock implements Clock {
  readonly #alarms = new Set<{ due: number; ring: () => void }>();
  #now = 0;

  now(): number {
    return this.#now;
  }

  after(ms: number, ring: () => void): () => void {
    const alarm = { due: this.#now + ms, ring };
    this.#alarms.add(alarm);
    return () => this.#alarms.delete(alarm);
  }

  advance(ms: number): void {
    this.#now += ms;
  }

  /** Rings the earliest alarm that is due, and says whether there was one. */
  ringNext(): boolean {
    const [alarm] = [...this.#alarms].sort((a, b) => a.due - b.due);
    if (!alarm || alarm.due > this.#now) return false;

    this.#alarms.delete(alarm);
    alarm.ring();
    return true;
  }
}
