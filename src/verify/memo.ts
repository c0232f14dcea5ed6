const LIST = Symbol('list');
const OBJECT = Symbol('object');
const CLOSE = Symbol('close');

/**
 * A table keyed by the structure of plain data: a trie over its keys and values. Walking it is
 * several times as quick as building the data's JSON, and as exact.
 */
export class Memo<Value> {
  value: Value | undefined;

  // Nearly every node has one child, which then needs no map.
  #token: unknown;
  #first: Memo<Value> | undefined;
  #others: Map<unknown, Memo<Value>> | undefined;

  /** The place for this data, which is the same for all data that equals it. */
  at(data: unknown): Memo<Value> {
    if (typeof data !== 'object' || data === null) return this.after(data);

    let place = this.after(Array.isArray(data) ? LIST : OBJECT);
    if (Array.isArray(data)) {
      for (const item of data) place = place.at(item);
    } else {
      for (const key in data) place = place.after(key).at((data as Record<string, unknown>)[key]);
    }
    return place.after(CLOSE);
  }

  /** The place for this very token, compared by identity. */
  after(token: unknown): Memo<Value> {
    if (this.#first === undefined) {
      this.#token = token;
      this.#first = new Memo();
    }
    if (this.#token === token) return this.#first;

    this.#others ??= new Map();
    let next = this.#others.get(token);
    if (!next) {
      next = new Memo();
      this.#others.set(token, next);
    }
    return next;
  }
}
