import { runIs } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { World } from '../../src/kernel/world.ts';
import { jobsOf } from './model.ts';
import type { Move } from './moves.ts';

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

/** An edge of the graph: a move, and where in the scenario it comes from, if it does. */
export type Choice = { type: 'move'; move: Move; thread?: number; scripted?: Move };

export function threadsOf({ given = [], threads }: Scenario): Thread[] {
  return [given, ...threads];
}

/** All that can happen next. `played` says how far each thread has come. */
export function choicesOf(scenario: Scenario, world: World, played: number[]): Choice[] {
  if (runIs(world, 'finished')) return [];

  const { given = [], slow = [] } = scenario;
  const isOpening = played[0] < given.length;
  const next: Choice[] = [];

  for (const [thread, steps] of (isOpening ? [given] : threadsOf(scenario)).entries()) {
    for (const scripted of [steps[played[thread]] ?? []].flat()) {
      const moves = instancesOf(scripted, world, `${thread}.${played[thread]}`);
      next.push(...moves.map((move): Choice => ({ type: 'move', move, thread, scripted })));
    }
  }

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
