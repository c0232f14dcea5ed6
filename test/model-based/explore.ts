import { fromTransition } from 'xstate';
import { getShortestPaths } from 'xstate/graph';
import { protocol as definition } from '../../machines/protocol.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { compile } from '../../src/kernel/step.ts';
import type { World } from '../../src/kernel/world.ts';
import { DEFAULT_SETTINGS } from '../../src/run/settings.ts';
import { parseCalls } from './inputs.ts';
import { begin, fingerprint, play } from './model.ts';
import { describeMove, type Move } from './moves.ts';
import { type Choice, choicesOf, type Scenario, threadsOf } from './scenario.ts';
import { probed } from './transitions.ts';

export interface Path {
  settings: Settings;
  moves: Move[];
  /** The transitions that it tries, and each of its moves together with those that it set off. */
  covers: Set<string>;
  /** The world that it ends in. */
  end: World;
}

/** A node of the graph. */
interface Position {
  world: World;
  played: number[];
  key: string;
  /** The transitions that the last move took, and with `not`, those that a guard held back. */
  tried: string[];
}

const tried = new Set<string>();
const report = (name: string, isTaken: boolean) => tried.add(isTaken ? name : `not ${name}`);

const charts = Object.entries(definition.charts).map(([name, chart]) => [
  name,
  { ...chart, machine: probed(chart.machine, report) },
]);
const protocol = compile({ ...definition, charts: Object.fromEntries(charts) });

function arrive(world: World, played: number[]): Position {
  const position = { world, played, key: fingerprint(world) + played, tried: [...tried] };
  tried.clear();
  return position;
}

/** The shortest path to every state of a scenario, by every different last step. */
export async function explore(scenario: Scenario): Promise<Path[]> {
  const settings = { ...DEFAULT_SETTINGS, ...scenario.settings };
  const threads = threadsOf(scenario);
  for (const move of threads.flat(2)) if (move.type === 'end') await parseCalls(move);

  const unplayed = new Set<Move | undefined>(threads.flat(2));
  const edges = new Map<string, Position>();

  function advance({ world, played, key }: Position, choice: Choice): Position {
    unplayed.delete(choice.scripted);

    // A state that several last steps lead to is several nodes, but is stepped only once.
    const edge = key + JSON.stringify(choice);
    const next = played.map((count, thread) => count + Number(thread === choice.thread));
    const position = edges.get(edge) ?? arrive(play(protocol, world, choice.move), next);

    edges.set(edge, position);
    return position;
  }

  // xstate/graph steps one actor, so the whole composition is wrapped up as one. It finds a path
  // to each state, not through each edge, so how a state was reached is made part of the state.
  const start = arrive(begin(protocol, settings), Array(threads.length).fill(0));
  const paths = getShortestPaths(fromTransition(advance, start), {
    events: ({ context }) => choicesOf(scenario, context.world, context.played),
    serializeState: ({ context }) => context.key + context.tried,
  });
  if (unplayed.size > 0) throw new Error(`Never possible: ${JSON.stringify([...unplayed])}`);

  return paths.map(({ steps: [, ...steps], state: end }) => {
    const covered = steps.flatMap(({ event, state: { context } }) => [
      ...context.tried,
      describeMove(event.move) + context.tried,
    ]);

    return {
      settings,
      moves: steps.map(({ event }) => event.move),
      covers: new Set([...start.tried, ...covered]),
      end: end.context.world,
    };
  });
}

/** A few paths that between them cover all that these do, chosen greedily. */
export function covering(paths: Path[]): Path[] {
  const uncovered = new Set(paths.flatMap(({ covers }) => [...covers]));
  const gainOf = (path: Path) => [...path.covers].filter((name) => uncovered.has(name)).length;

  // Paths come shortest first. Of equals the longest wins, as it shows more of the consequences.
  const chosen: Path[] = [];
  while (uncovered.size > 0) {
    const gains = paths.map(gainOf);
    const best = paths[gains.lastIndexOf(Math.max(...gains))];

    chosen.push(best);
    for (const name of best.covers) uncovered.delete(name);
  }
  return chosen;
}
