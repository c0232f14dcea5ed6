/**
 * Time that passes only when it is told to, so that a cache can run out in a test that takes no time.
 *
 * @example
 * const clock = new VirtualClock();
 * const model = await startScriptedModel(script, { clock });
 * clock.advance(6 * 60_000);
 */
export class VirtualClock {
  #now = 0;
  /** In the order in which they wake. */
  readonly #sleepers: { until: number; wake(): void }[] = [];

  now(): number {
    return this.#now;
  }

  /** How many calls of `sleep` have yet to resolve. */
  get sleeping(): number {
    return this.#sleepers.length;
  }

  /** Resolves once the clock has been advanced by so much. */
  sleep(ms: number): Promise<void> {
    return new Promise((wake) => {
      this.#sleepers.push({ until: this.#now + ms, wake });
      this.#sleepers.sort((a, b) => a.until - b.until);
    });
  }

  advance(ms: number): void {
    this.#now += ms;
    while ((this.#sleepers[0]?.until ?? Infinity) <= this.#now) this.#sleepers.shift()?.wake();
  }

  /** Wakes the one sleeper that is due first, at its time. Others that are due then stay asleep. */
  wakeNext(): void {
    const next = this.#sleepers.shift();
    this.#now = next?.until ?? this.#now;
    next?.wake();
  }
}
