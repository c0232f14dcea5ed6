import type { Address } from '../../machines/shared/addresses.ts';
import type { ActorSnapshot } from '../../machines/shared/view.ts';

type PriorityOf = (address: Address) => number;

const NOBODY: readonly Address[] = [];

function priorityUnder(key: string, snapshot: ActorSnapshot | undefined): number | undefined {
  return snapshot?.rank?.key === key ? snapshot.rank.priority : undefined;
}

/** Lists actors by key. An index with a base copies a list only when it first changes it. */
export class ActorIndex {
  readonly #lists = new Map<string, Address[]>();
  readonly #priorityOf: PriorityOf;
  readonly #base: ActorIndex | undefined;

  constructor(priorityOf: PriorityOf, base?: ActorIndex) {
    this.#priorityOf = priorityOf;
    this.#base = base;
  }

  under(key: string): readonly Address[] {
    return this.#lists.get(key) ?? this.#base?.under(key) ?? NOBODY;
  }

  move(
    address: Address,
    before: ActorSnapshot | undefined,
    after: ActorSnapshot | undefined,
    changed?: (key: string) => void,
  ): void {
    const stays = (key: string) =>
      before?.keys.includes(key) &&
      after?.keys.includes(key) &&
      priorityUnder(key, before) === priorityUnder(key, after);

    for (const key of before?.keys ?? []) {
      if (stays(key)) continue;
      this.#remove(key, address);
      changed?.(key);
    }
    for (const key of after?.keys ?? []) {
      if (stays(key)) continue;
      this.#add(key, address, priorityUnder(key, after));
      changed?.(key);
    }
  }

  /** An independent copy of an index that has no base. */
  copyTo(other: ActorIndex): void {
    for (const [key, list] of this.#lists) if (list.length > 0) other.#lists.set(key, [...list]);
  }

  #own(key: string): Address[] {
    const list = this.#lists.get(key) ?? [...this.under(key)];
    this.#lists.set(key, list);
    return list;
  }

  #remove(key: string, address: Address): void {
    const list = this.#own(key);
    // An empty list stays: a key that is deleted and set again makes a large Map slower each time.
    list.splice(list.indexOf(address), 1);
  }

  #add(key: string, address: Address, priority: number | undefined): void {
    const list = this.#own(key);
    if (priority === undefined) {
      list.push(address);
      return;
    }

    let low = 0;
    let high = list.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#priorityOf(list[middle] as Address) >= priority) low = middle + 1;
      else high = middle;
    }

    list.splice(low, 0, address);
  }
}
