import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import { messageOf } from '../../machines/shared/errors.ts';
import { CAPS } from '../../machines/shared/events.ts';
import { runIs, the } from '../../machines/shared/select.ts';
import { compileForChecking } from './charts.ts';
import {
  type Breach,
  breachOfState,
  breachOfStep,
  type Invariant,
} from './invariants/invariant.ts';
import type { TraceStep } from './report.ts';
import type { Choice } from './surroundings/choice.ts';
import { playCauses, stimulusOf } from './surroundings/play.ts';
import {
  emptyState,
  type State,
  type Surroundings,
  type Transition,
} from './surroundings/state.ts';

export const CAN_END = 'the run can always end';
const NEVER_THROWS = 'the charts come to rest and never throw';

/** Many times what a task takes, even when it is tried again and again. */
export const STEPS_PER_TASK = 500;

/** A pause that `resume` alone would lift is no end: the run must also get past it. */
export function hasEnded({ world }: State): boolean {
  const reason = the(world, 'run').context.pause?.reason;
  return runIs(world, 'finished') || CAPS.some((cap) => cap === reason);
}

/** With nothing abstracted, so that its records are what a host would write. */
export function exactSurroundings(definition: ProtocolDefinition): Surroundings {
  return { definition, protocol: compileForChecking(definition), reusesIds: false };
}

type Attempt =
  | { transition: Transition; breach?: undefined; thrown?: undefined }
  | { transition?: Transition; breach: Breach; thrown?: TraceStep };

/** Plays a choice, and holds the step to the invariants. */
export async function attempt(
  surroundings: Surroundings,
  invariants: Invariant[],
  state: State,
  choice: Choice,
): Promise<Attempt> {
  const stimulus = stimulusOf(surroundings, state, choice);

  let transition: Transition;
  try {
    transition = playCauses(surroundings, state, stimulus, await stimulus.causes());
  } catch (error) {
    const message = `When ${stimulus.label}: ${messageOf(error)}`;
    const commit = {
      seq: state.world.seq + 1,
      time: 0,
      clock: state.world.clock,
      live: state.live,
    };
    const thrown = { label: stimulus.label, commit, threw: true } as const;
    return { breach: { invariant: NEVER_THROWS, message }, thrown };
  }

  const breach = breachOfStep(invariants, transition);
  return breach ? { transition, breach } : { transition };
}

export interface Walk {
  trace: TraceStep[];
  state: State;
  breach?: Breach;
}

/** Plays what `choose` says, until it says nothing or an invariant breaks. */
export async function walk(
  surroundings: Surroundings,
  invariants: Invariant[],
  choose: (state: State, steps: number) => Choice | undefined,
  from = emptyState(),
): Promise<Walk> {
  const trace: TraceStep[] = [];
  let state = from;

  for (let choice = choose(state, 0); choice; choice = choose(state, trace.length)) {
    const { transition, breach, thrown } = await attempt(surroundings, invariants, state, choice);
    if (thrown) trace.push(thrown);
    if (transition) trace.push({ label: transition.move.label, commit: transition.commit });
    state = transition?.after ?? state;

    const broken = breach ?? breachOfState(invariants, state);
    if (broken) return { trace, state, breach: broken };
  }
  return { trace, state };
}
