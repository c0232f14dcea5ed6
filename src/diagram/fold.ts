import {
  childrenOf,
  keyOf,
  lineageOf,
  type Outline,
  ROOT,
  type StateOutline,
  type TransitionOutline,
} from './outline.ts';

/** The chart down to a depth. At 1, only its top-level states are left. */
export function toDepth(outline: Outline, depth: number): Outline {
  return fold(outline, (path) => lineageOf(path).length <= depth);
}

/** The chart with one state open, and those around it. All others are folded. */
export function opened(outline: Outline, path: string): Outline {
  return fold(outline, (other) => lineageOf(path).includes(other));
}

/**
 * The states that have a folded picture of their own, the root first. Regions are active together,
 * so they open with their parent.
 */
export function openable(outline: Outline): string[] {
  return outline.states
    .filter(({ path }) => path === ROOT || isFoldable(outline, path))
    .map(({ path }) => path);
}

function isFoldable(outline: Outline, path: string): boolean {
  const [, parent] = lineageOf(path);
  const isRegion = outline.states.some((one) => one.path === parent && one.type === 'parallel');
  return parent !== undefined && !isRegion && childrenOf(outline, path).length > 0;
}

/** An arrow into or out of a folded state ends at its border, and what is all inside is hidden. */
function fold(outline: Outline, isOpen: (path: string) => boolean): Outline {
  const shut = openable(outline).filter((path) => path !== ROOT && !isOpen(path));
  const shownAs = (path: string) => lineageOf(path).findLast((one) => shut.includes(one)) ?? path;

  const lifted = outline.transitions.map((transition) => ({
    ...transition,
    from: shownAs(transition.from),
    source: shownAs(transition.from) === transition.from ? undefined : transition.from,
    to: transition.to === undefined ? undefined : shownAs(transition.to),
  }));
  const isHidden = ({ from, to = from }: TransitionOutline) => shut.includes(from) && to === from;

  const folded = ({ initial: _initial, ...state }: StateOutline): StateOutline => ({
    ...state,
    folded: {
      states: childrenOf(outline, state.path).map(({ path }) => keyOf(path)),
      transitions: lifted
        .filter((transition) => transition.from === state.path && isHidden(transition))
        .map(({ id }) => id),
    },
  });

  return {
    name: outline.name,
    description: outline.description,
    states: outline.states
      .filter(({ path }) => shownAs(path) === path)
      .map((state) => (shut.includes(state.path) ? folded(state) : state)),
    transitions: lifted.filter((transition) => !isHidden(transition)),
  };
}

/**
 * What is inside one state, as a chart of its own. Of the rest, only the states are left that an
 * arrow joins to it, and what its parents do without leaving it. That takes far less room than a box within a chart.
 */
export function inside(outline: Outline, path: string): Outline {
  const { states, transitions, ...chart } = opened(outline, path);
  const isWithin = (other = ROOT) => lineageOf(other).includes(path);

  const kept = transitions.filter(
    ({ from, to }) =>
      isWithin(from) || isWithin(to) || (to === undefined && lineageOf(path).includes(from)),
  );
  const ends = kept.flatMap(({ from, to }) => [from, to]);
  return {
    ...chart,
    states: states.filter((state) => isWithin(state.path) || ends.includes(state.path)),
    transitions: kept,
  };
}
