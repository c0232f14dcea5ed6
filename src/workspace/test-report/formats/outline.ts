interface Heading {
  indent: number;
  name: string;
  index: number;
}

/** The suites that are open, in output that nests by indentation. */
export class Outline {
  readonly #open: Heading[] = [];
  #failedAt = -1;

  get names(): string[] {
    return this.#open.map(({ name }) => name);
  }

  open(heading: Heading): void {
    this.#leave(heading.indent);
    this.#open.push(heading);
  }

  /** Takes a result, and returns its own heading, if any, and whether a test inside it failed. */
  close(indent: number, failed: boolean): { heading?: Heading; childFailed: boolean } {
    const childFailed = this.#failedAt > indent;
    if (failed || childFailed) this.#failedAt = indent;
    return { heading: this.#leave(indent), childFailed };
  }

  #leave(indent: number): Heading | undefined {
    let left: Heading | undefined;
    while ((this.#open.at(-1)?.indent ?? -1) >= indent) left = this.#open.pop();
    return left;
  }
}
