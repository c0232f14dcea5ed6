import type { EventObject } from 'xstate';

type Facts = Record<string, unknown>;

/** Stands for which facts there are, where a chart asks that. */
const NAMES = ' names';

/** The next fact that the chart read, and by its value, what came after. Or else the result. */
interface Branch<Result> {
  fact?: string;
  next?: Map<unknown, Branch<Result>>;
  leaf?: { result: Result };
}

function tokenOf(facts: Facts | null | undefined, fact: string): unknown {
  const value = fact === NAMES ? Object.keys(facts ?? {}) : facts?.[fact];
  if (typeof value !== 'object' || value === null) return value;

  // No text that a chart reads starts with this character, so the two cannot be confused.
  return `\0${JSON.stringify(value)}`;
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

/** The same facts, which add to `read` what is asked of them. */
function noting(facts: Facts, read: Set<string>): Facts {
  const note = <Answer>(fact: string, answer: Answer) => {
    read.add(fact);
    return answer;
  };

  return new Proxy(facts, {
    get: (_, fact: string) => note(fact, facts[fact]),
    has: (_, fact) => note(NAMES, fact in facts),
    ownKeys: () => note(NAMES, Reflect.ownKeys(facts)),
  });
}

/**
 * Remembers how an actor in one state reacts to events. A chart reads few of the facts that come
 * with an event, so results are kept in a decision tree over just the facts that were read.
 */
export class Memo<Result> {
  readonly #root: Branch<Result> = {};
  readonly #settled = child(this.#root, 'SETTLED');
  readonly #react: (event: EventObject) => Result;

  constructor(react: (event: EventObject) => Result) {
    this.#react = react;
  }

  once(delivered: EventObject): Result {
    const { type, facts } = delivered as EventObject & { facts?: Facts | null };

    // A chart that a protocol adds may have a bare value or a list as its facts.
    if (facts !== null && (typeof facts !== 'object' || Array.isArray(facts))) {
      const whole = child(this.#root, JSON.stringify(delivered));
      whole.leaf ??= { result: this.#react(delivered) };
      return whole.leaf.result;
    }

    // Most signals are SETTLED, which carries nothing but its facts.
    const start =
      type === 'SETTLED'
        ? this.#settled
        : child(this.#root, JSON.stringify({ ...delivered, facts: null }));

    let branch = start;
    while (branch.fact !== undefined) branch = child(branch, tokenOf(facts, branch.fact));
    if (branch.leaf) return branch.leaf.result;

    const read = new Set<string>();
    const watched = { ...delivered, facts: facts && noting(facts, read) };
    const result = this.#react(watched);

    // A result that holds the facts themselves depends on all of them, and this reads them all.
    JSON.stringify(result);

    branch = start;
    for (const fact of read) {
      branch.fact = fact;
      branch = child(branch, tokenOf(facts, fact));
    }
    branch.leaf = { result };
    return result;
  }
}
