import { type Group, groupBy, type TransitionOutline } from './outline.ts';

/**
 * The transitions between two states share one arrow. But where a state's branches for one event
 * do different things, each outcome has an arrow of its own.
 */
export function arrowsOf(moving: TransitionOutline[]): Group[] {
  return groupBy(moving, (transition) => {
    const { from, to, event, actions } = transition;
    const outcome = rivalsOf(transition, moving).length > 0 ? [event, actions] : [];
    return JSON.stringify([from, to, outcome]);
  });
}

/** The other branches of the same state and event that lead to the same box, and act otherwise. */
export function rivalsOf(one: TransitionOutline, all: TransitionOutline[]): TransitionOutline[] {
  const ends = ['source', 'from', 'to', 'event'] as const;

  return all.filter(
    (other) =>
      ends.every((end) => other[end] === one[end]) && other.actions.join() !== one.actions.join(),
  );
}
