import { Mutex } from 'async-mutex';
import type { Lease } from '../../workspace/workspace.ts';

type Action<Result> = (stop: AbortSignal) => Promise<Result>;

/** Jobs may overtake each other on their way to a worker. This keeps one slot's in order. */
export class SlotOrder {
  readonly #closing: AbortSignal;
  readonly #queue = new Mutex();
  readonly #tools = new Map<Promise<unknown>, AbortSignal>();
  /** Aborted to stop all that one lease has running or waiting. */
  readonly #leases = new Map<string, AbortController>();
  #commands = new AbortController();

  constructor(closing: AbortSignal) {
    this.#closing = closing;
  }

  /** For tools, which overlap each other. One that was interrupted ends before the next begins. */
  async beside<Result>(
    lease: Lease,
    signal: AbortSignal,
    isCommand: boolean,
    tool: Action<Result>,
  ) {
    const untilClosed = this.#untilClosed(lease, signal);

    const { running } = await this.#queue.runExclusive(async () => {
      const interrupted = [...this.#tools].filter(([, { aborted }]) => aborted);
      await Promise.allSettled(interrupted.map(([earlier]) => earlier));

      const stop = isCommand ? AbortSignal.any([untilClosed, this.#commands.signal]) : untilClosed;
      const running: Promise<Result> = tool(stop).finally(() => this.#tools.delete(running));
      this.#tools.set(running, stop);
      return { running };
    });
    return running;
  }

  /** For operations on the whole worktree. They end its commands, and wait for its tools. */
  alone<Result>(lease: Lease, signal: AbortSignal, operation: Action<Result>): Promise<Result> {
    const stop = this.#untilClosed(lease, signal);
    return this.#whenQuiet(() => operation(stop));
  }

  /** Stops all that the lease has asked for so far, then runs `operation`. */
  last<Result>(lease: Lease, operation: () => Promise<Result>): Promise<Result> {
    this.#leases.get(keyOf(lease))?.abort();
    this.#leases.delete(keyOf(lease));
    return this.#whenQuiet(operation);
  }

  #whenQuiet<Result>(operation: () => Promise<Result>): Promise<Result> {
    return this.#queue.runExclusive(async () => {
      this.#commands.abort();
      this.#commands = new AbortController();

      await Promise.allSettled(this.#tools.keys());
      return operation();
    });
  }

  #untilClosed(lease: Lease, signal: AbortSignal): AbortSignal {
    const closed = this.#leases.get(keyOf(lease)) ?? new AbortController();
    this.#leases.set(keyOf(lease), closed);
    return AbortSignal.any([signal, closed.signal, this.#closing]);
  }
}

const keyOf = ({ task, attempt }: Lease) => `${task}/${attempt}`;
