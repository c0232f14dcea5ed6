/** What can be seen of a run from outside. The host and the oracle must agree on all of it. */
export interface Observation {
  run: string;
  /** The effects under way. While the run is paused: those that started in spite of that. */
  effects: string[];
  tasks: Record<string, string>;
  members: Record<string, string>;
  gates: Record<string, string>;
  /** Approvals and shutdown requests. */
  requests: Record<string, string>;
  /** Each answered call and command, as `ok` or `error`. A second answer would show as well. */
  answers: Record<string, string>;
  /** Each member's letters, by sender and then in order. */
  unread: Record<string, string[]>;
  read: Record<string, string[]>;
  deadLetters: number;
}

export function table<Item, Value>(items: Item[], row: (item: Item) => [string, Value]) {
  return Object.fromEntries(items.map(row));
}

/** Mail is ordered for each sender. How senders interleave within one moment is left open. */
export function bySender(letters: readonly { from: string; type: string; content: string }[]) {
  return letters
    .toSorted((a, b) => a.from.localeCompare(b.from))
    .map(({ from, type, content }) => {
      const isQuoted = type === 'message' && from !== 'runtime';
      return `${type} from ${from}${isQuoted ? `: ${content}` : ''}`;
    });
}
