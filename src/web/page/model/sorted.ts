/** How many items, from the start, have a key up to `limit`. The keys must not descend. */
export function countUpTo<Item>(
  items: readonly Item[],
  limit: number,
  keyOf: (item: Item) => number,
): number {
  let low = 0;
  let high = items.length;

  while (low < high) {
    const middle = (low + high) >>> 1;
    if (keyOf(items[middle] as Item) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many of these had happened by record `seq`. */
export function countBy(items: readonly { seq: number }[], seq: number): number {
  return countUpTo(items, seq, (item) => item.seq);
}

/** The last of these that had happened by record `seq`. */
export function lastBy<Item extends { seq: number }>(items: readonly Item[], seq: number) {
  return items[countBy(items, seq) - 1];
}

/** Lists under keys, to which things are only ever added. */
export class Lists<Item> extends Map<string, Item[]> {
  add(key: string, item: Item): void {
    const list = this.get(key);
    if (list) list.push(item);
    else this.set(key, [item]);
  }

  of(key: string): readonly Item[] {
    return this.get(key) ?? [];
  }
}
