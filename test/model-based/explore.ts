import { fromTransition } from 'xstate';
import { getShortestPaths } from 'xstate/graph';
import { runIs } from '../../machines/facts/select.ts';
import type { ProtocolDefinition } from '../../machines/vocabulary/definition.ts';
import type { Settings } from '../../machines/vocabulary/settings.ts';
import { compile } from '../../src/kernel/step.ts';
import type { World } from '../../src/kernel/world.ts';
import { DEFAULT_SETTINGS } from '../../src/run/settings.ts';
import { parseCalls } from './inputs.ts';
import { begin, fingerprint, jobsOf, play } from './model.ts';
import { describeMove, type Move } from './moves.ts';
import { probed } from './transitions.ts';

/** Moves that happen in this order. A nested list is a choice of one. */
export type Thread = (Move | Move[])[];

/** A bounded piece of the protocol. Every interleaving of its threads is explored. */
export interface Scenario {
  settings?: Partial<Settings>;
  /** Played first. */
  given?: Thread;
  threads: Thread[];
  /** Kinds of job that take a while, so that other moves overtake them. The rest end at once. */
  slow?: string[];
}

export interface Path {
  settings: Settings;
  moves: Move[];
  /** The transitions that it takes, those that a guard holds back, and its moves. */
  covers: Set<string>;
  /** The world that it ends in. */
  end: World;
}

interface Position {
  world: World;
  /** How far `given` and each thread have come. */
  played: number[];
  key: string;
  /** The transitions that the last move tried. */
  tried: string[];
}

type Choice = { type: 'move'; move: Move; thread?: number; scripted?: Move };

/** The shortest path to every state of a scenario, by every different last step. */
export async function explore(definition: ProtocolDefinition, scenario: Scenario): Promise<Path[]> {
  const settings = { ...DEFAULT_SETTINGS, ...scenario.settings };
  const threads = [scenario.given ?? [], ...scenario.threads];
  for (const move of threads.flat(2)) if (move.type === 'end') await parseCalls(move);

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

  // One state is reached by several last steps, and need not be stepped again for each.
  const known = new Map<string, Position>();
  const unplayed = new Set<Move | undefined>(threads.flat(2));

  function advance({ world, played, key }: Position, choice: Choice): Position {
    unplayed.delete(choice.scripted);

    const edge = key + JSON.stringify(choice);
    const next = played.map((count, thread) => count + Number(thread === choice.thread));

    const position = known.get(edge) ?? arrive(play(protocol, world, choice.move), next);
    known.set(edge, position);
    return position;
  }

  // xstate/graph steps one actor, so the whole composition is wrapped up as one.
  const start = arrive(begin(protocol, settings), Array(threads.length).fill(0));
  const paths = getShortestPaths(fromTransition(advance, start), {
    events: ({ context }) => choicesAt(context, threads, scenario.slow ?? []),
    serializeState: ({ context }) => context.key + context.tried,
  });

  if (unplayed.size > 0) throw new Error(`Never possible: ${JSON.stringify([...unplayed])}`);

  return paths.map(({ steps, state }) => {
    const moves = steps.slice(1).map(({ event }) => event.move);
    const transitions = steps.flatMap((step) => step.state.context.tried);
    const covers = new Set([
      ...transitions,
      ...steps.slice(1).map(({ event, state }) => describeMove(event.move) + state.context.tried),
    ]);
    return { settings, moves, covers, end: state.context.world };
  });
}

function choicesAt({ world, played }: Position, threads: Thread[], slow: string[]): Choice[] {
  if (runIs(world, 'finished')) return [];
  const isOpening = played[0] < threads[0].length;

  const next = threads
    .slice(0, isOpening ? 1 : undefined)
    .flatMap((steps, thread) =>
      [steps[played[thread]] ?? []]
        .flat()
        .flatMap((scripted) =>
          instancesOf(scripted, world, `${thread}.${played[thread]}`).map(
            (move): Choice => ({ type: 'move', move, thread, scripted }),
          ),
        ),
    );

  // Only a script answers a model call. Other jobs end by themselves.
  const routine = jobsOf(world)
    .map(({ job }) => job)
    .filter((job) => !job.startsWith('model'));
  const usualEnd = (job: string): Choice => ({ type: 'move', move: { type: 'end', job } });

  const quick = routine.find((job) => isOpening || !slow.some((kind) => job.startsWith(kind)));
  if (!quick) return [...next, ...routine.map(usualEnd)];

  const surprises = next.filter(({ move }) => move.type === 'end' && move.job === quick);
  return isOpening && surprises.length > 0 ? surprises : [...surprises, usualEnd(quick)];
}

/** What a scripted move means in this world. Nothing, if it cannot happen now. */
function instancesOf(move: Move, world: World, place: string): Move[] {
  if (move.type === 'end') {
    const calls = move.calls?.map((call, n) => ({ ...call, id: `${call.name}@${place}.${n}` }));
    return jobsOf(world)
      .filter(({ job }) => `${job} `.startsWith(`${move.job} `))
      .map(({ job }) => ({ ...move, job, calls }));
  }

  if (move.type !== 'wait') return [move];
  if (runIs(world, 'paused') || world.timers.size === 0) return [];

  const deadlines = [...world.timers.values()].map(({ due }) => due);
  return [{ type: 'wait', ms: Math.min(...deadlines) - world.clock }];
}

/** A few paths that between them cover all that these do, chosen greedily. */
export function covering(paths: Path[]): Path[] {
  const uncovered = new Set(paths.flatMap(({ covers }) => [...covers]));
  const gainOf = (path: Path) => [...uncovered].filter((name) => path.covers.has(name)).length;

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
