import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { messageOf } from '../../machines/shared/errors.ts';
import { CAPS } from '../../machines/shared/events.ts';
import { runIs, the } from '../../machines/shared/select.ts';
import { compileForChecking } from './charts.ts';
import { opening } from './environment/host.ts';
import { disturbances, ordinaryMoves } from './environment/moves.ts';
import { type Breach, breachOfStep, type Invariant } from './invariants/invariant.ts';
import type { TraceStep } from './report.ts';
import type { Scenario } from './scenario.ts';
import { emptyState, type Move, play, type Stage, type State, type Transition } from './state.ts';

export const CAN_END = 'the run can always end';
const NEVER_THROWS = 'the charts come to rest and never throw';

/** A pause that `resume` alone would lift is no end: the run must also get past it. */
export function hasEnded({ world }: State): boolean {
  const reason = the(world, 'run').context.pause?.reason;
  return runIs(world, 'finished') || CAPS.some((cap) => cap === reason);
}

type Attempt =
  { transition: Transition; breach?: undefined } | { transition?: Transition; breach: Breach };

/** Makes a move, and holds the step to the invariants. */
export async function attempt(
  stage: Stage,
  invariants: Invariant[],
  state: State,
  move: Move,
): Promise<Attempt> {
  let transition: Transition;
  try {
    transition = await play(stage, state, move);
  } catch (error) {
    const message = `When ${move.label}: ${messageOf(error)}`;
    return { breach: { invariant: NEVER_THROWS, message } };
  }

  const breach = breachOfStep(invariants, transition);
  return breach ? { transition, breach } : { transition };
}

/** Plays a path again with nothing abstracted, so that its commits are what a host would write. */
export async function replay(definition: ProtocolDefinition, scenario: Scenario, labels: string[]) {
  const stage = { protocol: compileForChecking(definition), scenario, canonical: false };
  const trace: TraceStep[] = [];

  let state = emptyState(scenario);
  let moves = [opening(scenario)];

  for (const label of labels) {
    const move = moves.find((candidate) => candidate.label === label);
    if (!move) throw new Error(`The search took a step that the real charts do not: ${label}`);

    // A step that throws has no commit, so the trace ends just before it.
    const { transition } = await attempt(stage, [], state, move);
    if (!transition) break;

    trace.push({ label, commit: transition.commit });
    state = transition.after;
    moves = [...ordinaryMoves(stage, state), ...disturbances(stage, state)];
  }
  return trace;
}
