import { lastState } from './screen.ts';
import { shorten } from './shorten.ts';

/** Far more is kept than is shown, so that a failure in the middle can be found, and masked whole. */
const KEPT_PER_END = 2_000_000;

/** The head and the tail of a stream of text, in fixed memory. */
export class OutputLog {
  #head = '';
  #tail = '';
  #dropped = 0;

  append(text: string): void {
    const room = KEPT_PER_END - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);

    // Cutting copies the text, so it is done seldom.
    if (this.#tail.length > 2 * KEPT_PER_END) {
      this.#dropped += this.#tail.length - KEPT_PER_END;
      this.#tail = this.#tail.slice(-KEPT_PER_END);
    }
  }

  /** What was appended since the last call. Colour goes first, since it could split a secret. */
  take(mask: (text: string) => string): { output: string; whole: string } {
    const whole = mask(lastState(this.#head + this.#tail));
    const output = shorten(whole, this.#dropped);

    this.#head = '';
    this.#tail = '';
    this.#dropped = 0;
    return { output, whole };
  }
}
