import type { EventObject } from 'xstate';

type Facts = Record<string, unknown>;

/** The next fact that the chart read, and by its value, what came after. Or else the result. */
interface Branch<Result> {
  fact?: string;
  next?: Map<unknown, Branch<Result>>;
  leaf?: { result: Result };
}

function tokenOf(value: unknown): unknown {
  return typeof value === 'object' || typeof value === 'string' ? JSON.stringify(value) : value;
}

function child<Result>(branch: Branch<Result>, token: unknown): Branch<Result> {
  branch.next ??= new Map();

  let found = branch.next.get(token);
  if (!found) {
    found = {};
    branch.next.set(token, found);
  }
  return found;
}

/**
 * Remembers how an actor in one state reacts to events. A chart reads few of the facts that come
 * with an event, so results are kept in a decision tree over just the facts that were read.
 */
export class Memo<Result> {
  readonly #root: Branch<Result> = {};

  once(delivered: EventObject, react: (event: EventObject) => Result): Result {
    const { facts, ...event } = delivered as EventObject & { facts?: Facts | null };

    // Most signals are SETTLED, which carries nothing but its facts.
    const start = child(this.#root, event.type === 'SETTLED' ? event.type : JSON.stringify(event));

    let branch = start;
    while (branch.fact !== undefined) branch = child(branch, tokenOf(facts?.[branch.fact]));
    if (branch.leaf) return branch.leaf.result;

    const read = new Set<string>();
    const get = (target: Facts, fact: string) => {
      read.add(fact);
      return target[fact];
    };
    const watched = { ...event, facts: facts && new Proxy(facts, { get }) };
    const result = react(watched);

    // A result that holds the facts themselves depends on all of them, and this reads them all.
    JSON.stringify(result);

    branch = start;
    for (const fact of read) {
      branch.fact = fact;
      branch = child(branch, tokenOf(facts?.[fact]));
    }
    branch.leaf = { result };
    return result;
  }
}
