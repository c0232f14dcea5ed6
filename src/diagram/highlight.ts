import type { JournalRecord, Move } from '../kernel/record.ts';
import { ALWAYS } from '../kernel/transitions.ts';
import { childrenOf, lineageOf, type Outline, ROOT, type TransitionOutline } from './outline.ts';

/**
 * A transition. An SVG lists its `id` in `data-transitions`, and has the rest as `data-from`,
 * `data-to` and `data-event`. One with no target has no `to`.
 */
export type Edge = Pick<TransitionOutline, 'id' | 'from' | 'to' | 'event'>;

export interface Highlight {
  states: string[];
  /** In the order in which they were taken. */
  edges: Edge[];
  /** The record does not say which transitions were taken, so `edges` holds all that fit. */
  isGuess: boolean;
}

/** One actor's answer to one event: a move, or with no `path`, a stay. */
export interface Reaction {
  address: string;
  event: string;
  path?: string;
  route?: string;
}

/** A record's moves and stays, in the order in which they happened. */
export function reactionsOf({ moves = [], stays = [] }: JournalRecord): Reaction[] {
  const placed = [
    ...stays.map(([address, event, place, route]) => ({ place, address, event, route })),
    ...moves.map(([address, event, path, route], place) => ({
      place,
      address,
      event,
      path,
      route,
    })),
  ];
  return placed.sort((a, b) => a.place - b.place).map(({ place: _place, ...reaction }) => reaction);
}

/**
 * The `data-state` of every state that is active at `path`, parents included.
 *
 * @example
 * activeStates('WORK.working'); // ['WORK.working', 'WORK']
 */
export function activeStates(path: string): string[] {
  return [...new Set(path.split(',').flatMap(lineageOf))].filter((state) => state !== ROOT);
}

/**
 * What to light after a move: states get the class `active`, and edges `taken`. A move with no
 * route, or with one that the chart no longer has, is guessed from the `previous` path. With none,
 * it is the actor's first.
 *
 * @example
 * const { teammate } = await diagrams();
 * highlight(teammate, ['teammate:ann', 'LEASED', 'WORK.working'], 'WORK.preparing');
 */
export function highlight(outline: Outline, move: Move, previous?: string): Highlight {
  const [, event, path, route] = move;
  const known = transitionsOn(outline, route);

  const edges =
    known ?? guess(outline, event, previous?.split(',') ?? leavesEntered(outline, ROOT), path);
  return {
    states: activeStates(path),
    edges: edges.map(({ id, from, to, event }) => ({ id, from, to, event })),
    isGuess: !known,
  };
}

/** Undefined if there is no route, or the chart has lost one of its transitions since. */
export function transitionsOn({ transitions }: Outline, route: string | undefined) {
  const named = route?.split(' ').map((id) => transitions.find((one) => one.id === id));
  return named?.every((transition) => transition !== undefined) ? named : undefined;
}

/** Every transition on any route that the event could have taken from `before` to `path`. */
function guess(outline: Outline, event: string, before: string[], path: string): Edge[] {
  const goals = path.split(',').filter((leaf) => !before.includes(leaf));

  function routes(leaf: string, trigger: string, seen: string[]): Edge[][] {
    return candidates(outline, leaf, trigger).flatMap((edge) => {
      const landings = edge.to === undefined ? [leaf] : leavesEntered(outline, edge.to);

      return landings.flatMap((next) => {
        if (goals.includes(next)) return [[edge]];
        if (seen.includes(next)) return [];
        return routes(next, ALWAYS, [...seen, next]).map((rest) => [edge, ...rest]);
      });
    });
  }

  return [...new Set(before.flatMap((leaf) => routes(leaf, event, []).flat()))];
}

/** The transitions that may take an event. An inner one with no guard hides those further out. */
function candidates({ transitions }: Outline, leaf: string, event: string): Edge[] {
  const all = lineageOf(leaf).flatMap((state) =>
    transitions.filter((transition) => transition.from === state && transition.event === event),
  );

  const certain = all.findIndex(({ guard }) => guard === undefined || guard === 'else');
  return certain < 0 ? all : all.slice(0, certain + 1);
}

export function leavesEntered(outline: Outline, path: string): string[] {
  const initial = outline.states.find((state) => state.path === path)?.initial;
  if (initial) return leavesEntered(outline, initial);

  const regions = childrenOf(outline, path);
  return regions.length > 0
    ? regions.flatMap((region) => leavesEntered(outline, region.path))
    : [path];
}
