const SHOWN_PER_END = 15_000;

/** More is kept than is shown, so that a secret that straddles a cut is still whole when masked. */
const KEPT_PER_END = 2 * SHOWN_PER_END;

/** The head and the tail of a stream of text, in fixed memory. */
export class OutputLog {
  #head = '';
  #tail = '';
  #dropped = 0;

  append(text: string): void {
    const room = KEPT_PER_END - this.#head.length;
    const tail = this.#tail + text.slice(room);

    this.#head += text.slice(0, room);
    this.#tail = tail.slice(-KEPT_PER_END);
    this.#dropped += tail.length - this.#tail.length;
  }

  /** What was appended since the last call. */
  take(mask: (text: string) => string): string {
    const kept = mask(this.#head + this.#tail);
    const omitted = this.#dropped + Math.max(0, kept.length - 2 * SHOWN_PER_END);

    this.#head = '';
    this.#tail = '';
    this.#dropped = 0;

    if (omitted === 0) return kept;

    const head = kept.slice(0, SHOWN_PER_END);
    const tail = kept.slice(SHOWN_PER_END).slice(-SHOWN_PER_END);
    return `${head}\n[${omitted} characters left out]\n${tail}`.toWellFormed();
  }
}
