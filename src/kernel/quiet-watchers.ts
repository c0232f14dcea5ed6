import type { Address } from '../../machines/shared/addresses.ts';
import type { View } from '../../machines/shared/view.ts';

/**
 * The watchers that have declined SETTLED, and have read nothing that has changed since. Facts and
 * guards are pure, so they would decline again. Addresses, keys, notes and inboxes share one space
 * of names here: a clash only has a watcher asked once more.
 */
export class QuietWatchers {
  readonly #quiet = new Set<Address>();
  readonly #readers = new Map<string, Set<Address>>();

  has(watcher: Address): boolean {
    return this.#quiet.has(watcher);
  }

  /** Counts the watcher as quiet, until something changes that it reads through the result. */
  follow(watcher: Address, view: View): View {
    this.#quiet.add(watcher);
    this.#read(watcher, watcher);

    const wake = () => this.wake(watcher);
    const read = <Name extends string>(name: Name) => this.#read(watcher, name);
    return new NotingView(view, read, wake);
  }

  wake(watcher: Address): void {
    this.#quiet.delete(watcher);
  }

  changed(name: string): void {
    const readers = this.#readers.get(name);
    if (!readers?.size) return;

    for (const watcher of readers) this.#quiet.delete(watcher);
    readers.clear();
  }

  #read<Name extends string>(watcher: Address, name: Name): Name {
    const readers = this.#readers.get(name);
    if (readers) readers.add(watcher);
    else this.#readers.set(name, new Set([watcher]));
    return name;
  }
}

class NotingView implements View {
  readonly #view: View;
  readonly #read: <Name extends string>(name: Name) => Name;
  readonly #readClock: () => void;

  constructor(view: View, read: <Name extends string>(name: Name) => Name, readClock: () => void) {
    this.#view = view;
    this.#read = read;
    this.#readClock = readClock;
  }

  get clock(): number {
    this.#readClock();
    return this.#view.clock;
  }

  actor(address: Address) {
    return this.#view.actor(this.#read(address));
  }

  under(key: string) {
    return this.#view.under(this.#read(key));
  }

  note(key: string) {
    return this.#view.note(this.#read(key));
  }

  inbox(name: string) {
    return this.#view.inbox(this.#read(name));
  }
}
