/** A chart's structure as plain data. Every format is made from this, and it is the JSON format. */
export interface Outline {
  name: string;
  description: string;
  /** The chart itself, whose path is empty, and then every state, parents before children. */
  states: StateOutline[];
  /** Those of one state and event are in the order in which they are tried. */
  transitions: TransitionOutline[];
}

export interface StateOutline {
  /** As in `WORK.working`. */
  path: string;
  type: 'atomic' | 'compound' | 'parallel' | 'final' | 'history';
  description: string;
  /** The path of the child that is entered first. */
  initial?: string;
  tags: string[];
  entry: string[];
  exit: string[];
  /** In a folded outline, what this state hides: its children's names, and transitions' ids. */
  folded?: { states: string[]; transitions: string[] };
}

export interface TransitionOutline {
  /** What a record calls it. */
  id: string;
  from: string;
  /** In a folded outline, the hidden state that it really leaves. */
  source?: string;
  /** Absent if the state stays as it is. */
  to?: string;
  /** The event's type as XState names it, or `always`. */
  event: string;
  /** For a timer, the name of its delay. */
  delay?: string;
  /** As in `isTemporary and not hasWorked`, or `else` for the last of several. */
  guard?: string;
  actions: string[];
  description?: string;
}

export type Group = [TransitionOutline, ...TransitionOutline[]];

export const ROOT = '';

export function keyOf(path: string): string {
  return path.slice(path.lastIndexOf('.') + 1);
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('.')));
}

/** The path and those above it, from the inside out, ending with the root. */
export function lineageOf(path: string): string[] {
  return path === ROOT ? [ROOT] : [path, ...lineageOf(parentOf(path))];
}

export function childrenOf({ states }: Outline, parent: string): StateOutline[] {
  return states.filter(({ path }) => path !== ROOT && parentOf(path) === parent);
}

/** What sets a transition off, as a person reads it. */
export function triggerOf({ event, delay }: TransitionOutline): string {
  return delay === undefined ? event : `after ${delay}`;
}

/** Like `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item>(items: Item[], keyFor: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();

  for (const item of items) {
    const group = groups.get(keyFor(item));
    if (group) group.push(item);
    else groups.set(keyFor(item), [item]);
  }
  return [...groups.values()];
}

export interface Diagram extends Outline {
  /** Self-contained. docs/reference/diagrams.md lists its attributes, classes and custom properties. */
  svg: string;
  /** SVGs that fit a laptop's screen, by the path of the state that is open. `ROOT` opens none. */
  folded: Record<string, string>;
  mermaid: string;
}
