import type { Move } from '../kernel/record.ts';
import { ALWAYS, childrenOf, lineageOf, type Outline, ROOT } from './outline.ts';

/** An edge's `data-from`, `data-to` and `data-event`. A transition with no target has no `to`. */
export interface Edge {
  from: string;
  to?: string;
  event: string;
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
 * What to light after a move: states get the class `active`, and edges `taken`. With no `previous`
 * path, the move is the actor's first. Where several routes of `always` transitions fit the move,
 * all of them are given.
 *
 * @example
 * const { teammate } = await diagrams();
 * highlight(teammate, ['teammate:ann', 'LEASED', 'WORK.working'], 'WORK.preparing');
 */
export function highlight(
  outline: Outline,
  [, event, path]: Move,
  previous?: string,
): { states: string[]; edges: Edge[] } {
  const before = previous?.split(',') ?? leavesEntered(outline, ROOT);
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

  const taken = new Set(before.flatMap((leaf) => routes(leaf, event, []).flat()));
  const edges = new Map(
    [...taken].map(({ from, to, event }) => [`${from} ${to} ${event}`, { from, to, event }]),
  );
  return { states: activeStates(path), edges: [...edges.values()] };
}

/** The transitions that may take an event. An inner one with no guard hides those further out. */
function candidates({ transitions }: Outline, leaf: string, event: string): Edge[] {
  const all = lineageOf(leaf).flatMap((state) =>
    transitions.filter((transition) => transition.from === state && transition.event === event),
  );

  const certain = all.findIndex(({ guard }) => guard === undefined || guard === 'else');
  return certain < 0 ? all : all.slice(0, certain + 1);
}

function leavesEntered(outline: Outline, path: string): string[] {
  const initial = outline.states.find((state) => state.path === path)?.initial;
  if (initial) return leavesEntered(outline, initial);

  const regions = childrenOf(outline, path);
  return regions.length > 0
    ? regions.flatMap((region) => leavesEntered(outline, region.path))
    : [path];
}
