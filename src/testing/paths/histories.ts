import type { EventObject } from 'xstate';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { type ActorSnapshot, pathOf } from '../../../machines/shared/view.ts';
import type { Chart, Reaction } from '../../kernel/chart.ts';
import { play } from '../../verify/surroundings/play.ts';
import { emptyState } from '../../verify/surroundings/state.ts';
import { probe } from './graph.ts';
import type { Path } from './path.ts';
import { isTaken } from './transitions.ts';

/** An event that an actor took. */
export interface Delivery {
  event: EventObject;
  /** The states that it led to. */
  path: string;
  /** The snapshot that it led to, as `textOf` gives it. */
  after: string;
}

/** What one actor was given, from its start. */
export interface History {
  input: unknown;
  deliveries: Delivery[];
}

export function textOf({ value, context }: { value: unknown; context: unknown }): string {
  return JSON.stringify([value, context]);
}

/** The same chart, which keeps in `firsts` how each run of transitions was first set off. */
function noting(chart: Chart, tried: Set<string>, firsts: Map<string, History>): Chart {
  const histories = new WeakMap<ActorSnapshot, History>();

  function follow(reaction: Reaction, history: History): Reaction {
    const key = `${[...tried].filter(isTaken)} ${pathOf(reaction.value)}`;
    if (!firsts.has(key)) firsts.set(key, history);
    if (reaction.snapshot) histories.set(reaction.snapshot, history);
    return reaction;
  }

  return {
    ...chart,

    begin(input) {
      tried.clear();
      return follow(chart.begin(input), { input, deliveries: [] });
    },

    react(snapshot, delivered) {
      tried.clear();
      const reaction = chart.react(snapshot, delivered);
      const past = histories.get(snapshot);
      if (!reaction || !past) return reaction;

      // Facts can hold lists that the kernel goes on changing.
      const event = JSON.parse(JSON.stringify(delivered));
      const after = reaction.snapshot ? textOf(reaction.snapshot) : '';
      const delivery = { event, path: pathOf(reaction.value), after };
      return follow(reaction, { ...past, deliveries: [...past.deliveries, delivery] });
    },
  };
}

/** Plays the paths, and returns a history for each transition of each chart, by its machine's id. */
export async function historiesOn(definition: ProtocolDefinition, paths: Path[]) {
  const probed = probe(definition);
  const { charts } = probed.protocol;
  const found = new Map<string, Map<string, History>>();

  for (const [name, { machine }] of Object.entries(definition.charts)) {
    const firsts = new Map<string, History>();
    found.set(machine.id, firsts);
    charts[name] = noting(charts[name] as Chart, probed.tried, firsts);
  }

  for (const { steps } of withSomethingNew(paths)) {
    let state = emptyState();
    for (const choice of steps.flatMap((step) => [step.choice, ...step.followUps])) {
      state = (await play(probed, state, choice)).after;
    }
  }
  return new Map([...found].map(([id, firsts]) => [id, [...firsts.values()]]));
}

/** The shortest paths that take a transition that no shorter one does. */
function withSomethingNew(paths: Path[]): Path[] {
  const seen = new Set<string>();

  return paths
    .toSorted((a, b) => a.steps.length - b.steps.length)
    .filter(({ taken }) => {
      const before = seen.size;
      for (const name of taken) seen.add(name);
      return seen.size > before;
    });
}
