import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { wellFormedJson } from './json.ts';

export interface Message {
  role: 'user' | 'assistant';
  content: ContentBlockParam[];
}

/** Finished messages, kept only as the bytes that go on the wire. Written bytes never change. */
export class MessageLog {
  #buffer = Buffer.alloc(0);
  #length = 0;
  readonly #starts: number[] = [];

  append(message: Message): void {
    const json = `${wellFormedJson(message)},`;
    const needed = this.#length + Buffer.byteLength(json);

    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(needed * 2, 16_384));
      this.#buffer.copy(larger, 0, 0, this.#length);
      this.#buffer = larger;
    }

    this.#starts.push(this.#length);
    this.#length += this.#buffer.write(json, this.#length);
  }

  /** The messages as JSON, each followed by a comma. A view, not a copy. */
  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  *newestFirst(): Generator<Message> {
    let end = this.#length;

    for (const start of this.#starts.toReversed()) {
      yield JSON.parse(this.#buffer.toString('utf8', start, end - 1));
      end = start;
    }
  }
}
