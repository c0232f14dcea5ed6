import type { Turn, TurnLog } from '../../conversation.ts';
import { blocksOf, type Message, turnOf } from './blocks.ts';
import { wellFormedJson } from './json.ts';

/** Finished turns, kept only as the bytes that go on the wire. Written bytes never change. */
export class MessageLog implements TurnLog {
  #buffer = Buffer.alloc(0);
  #length = 0;
  #count = 0;
  /** Other providers' replies, by position. The wire has no room for their state. */
  readonly #foreign = new Map<number, Turn>();

  append(turn: Turn): void {
    const json = `${wellFormedJson({ role: turn.role, content: blocksOf(turn) })},`;
    const needed = this.#length + Buffer.byteLength(json);

    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(needed * 2, 16_384));
      this.#buffer.copy(larger, 0, 0, this.#length);
      this.#buffer = larger;
    }

    if (turn.role === 'assistant' && turn.provider) this.#foreign.set(this.#count, turn);
    this.#count++;
    this.#length += this.#buffer.write(json, this.#length);
  }

  /** The messages as JSON, each followed by a comma. A view, not a copy. */
  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  read(): Turn[] {
    const messages: Message[] = JSON.parse(`[${this.bytes.subarray(0, -','.length)}]`);
    return messages.map((message, position) => this.#foreign.get(position) ?? turnOf(message));
  }
}
