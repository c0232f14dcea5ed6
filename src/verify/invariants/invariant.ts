import type { State, Transition } from '../surroundings/state.ts';

/** What is wrong, in words. Anything else means that all is well. */
export type Complaint = string | false | null | undefined;

export interface Invariant {
  name: string;
  /** Asked once of every state. */
  state?(state: State): Complaint;
  /** Asked of every step from one state to another. */
  step?(transition: Transition): Complaint;
}

export interface Breach {
  invariant: string;
  message: string;
}

/** The first complaint about any of the items. */
export function anyOf<Item>(
  items: Iterable<Item> | undefined,
  complain: (item: Item) => Complaint,
): Complaint {
  for (const item of items ?? []) {
    const complaint = complain(item);
    if (complaint) return complaint;
  }
  return undefined;
}

export function breachOfState(invariants: Invariant[], state: State): Breach | undefined {
  for (const invariant of invariants) {
    const message = invariant.state?.(state);
    if (message) return { invariant: invariant.name, message };
  }
  return undefined;
}

export function breachOfStep(invariants: Invariant[], transition: Transition): Breach | undefined {
  for (const invariant of invariants) {
    const message = invariant.step?.(transition);
    if (message) return { invariant: invariant.name, message };
  }
  return undefined;
}
