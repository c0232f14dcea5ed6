import { LONGEST_TIMER_MS } from '../model/attempt.ts';

/** A command shows no sign of life, nor does a model call that passes no meter. */
const FACTOR_WHILE_BUSY = 12;

/** Notices a program that does nothing, and waits for nothing of ours. */
export class Silence {
  /** Rejects once the program has been silent for too long. */
  readonly tooLong: Promise<never>;

  readonly #limitMs: number;
  readonly #mayBeBusy: () => boolean;
  #fail!: (error: Error) => void;
  #timer: NodeJS.Timeout | undefined;
  #waits = 0;
  #isOver = false;

  constructor(limitMs: number, mayBeBusy: () => boolean) {
    this.#limitMs = limitMs;
    this.#mayBeBusy = mayBeBusy;
    this.tooLong = new Promise((_, reject) => {
      this.#fail = reject;
    });
    this.tooLong.catch(() => {});
  }

  /** A sign of life, from which the time counts anew. */
  restart(): void {
    clearTimeout(this.#timer);
    if (this.#isOver || this.#waits > 0) return;

    const ms = this.#limitMs * (this.#mayBeBusy() ? FACTOR_WHILE_BUSY : 1);
    const reason = `It did nothing for ${ms / 1000} s. --idle-timeout gives it longer.`;
    this.#timer = setTimeout(() => this.#fail(new Error(reason)), Math.min(ms, LONGEST_TIMER_MS));
  }

  /** No time counts until the program has this answer. */
  async pauseFor<Answer>(answer: Promise<Answer>): Promise<Answer> {
    this.#waits++;
    this.restart();

    return answer.finally(() => {
      this.#waits--;
      this.restart();
    });
  }

  end(): void {
    this.#isOver = true;
    this.restart();
  }
}
