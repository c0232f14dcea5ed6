import { protocol as builtIn } from '../../../machines/protocol.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { messageOf } from '../../../machines/shared/errors.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { JournalRecord } from '../../kernel/record.ts';
import { compile, type Protocol } from '../../kernel/step.ts';
import { guaranteesOf } from '../../verify/invariants/guarantees.ts';
import { breachOfState, breachOfStep, type Invariant } from '../../verify/invariants/invariant.ts';
import type { Choice } from '../../verify/surroundings/choice.ts';
import { stimulusOf } from '../../verify/surroundings/play.ts';
import { emptyState, type Surroundings, transitionOf } from '../../verify/surroundings/state.ts';
import { HostDriver, type StartedEffect } from './driver.ts';
import { fingerprintOf } from './fingerprint.ts';
import { listSteps, type Path, type PathStep } from './path.ts';

/** The host, as it is after one step of a path. */
export interface ReplayedStep extends PathStep {
  /** The step's place in its path. The start of the run is 0. */
  position: number;
  view: View;
  /** The whole journal so far. */
  records: readonly JournalRecord[];
  effects: StartedEffect[];
  /** The answers to what the step asked from outside. */
  answers: Signal<'ANSWER'>[];
}

export interface ReplayOptions {
  /** The protocol that the path was generated for. By default, the charts that Partitur runs. */
  protocol?: ProtocolDefinition;
  /** Held beside the built-in guarantees. */
  invariants?: Invariant[];
  /** Called after each step. If it throws, the replay fails with that. */
  onStep?(step: ReplayedStep): void | Promise<void>;
}

const OFF_THE_PATH =
  'The host did not go the generated way. Was the path generated for this protocol?';

const compiled = new WeakMap<ProtocolDefinition, Protocol>();

/** Plays choices on a host, and holds the records that it writes to the invariants. */
class Replay {
  readonly driver: HostDriver;
  readonly #surroundings: Surroundings;
  readonly #invariants: Invariant[];
  #state = emptyState();

  constructor(definition: ProtocolDefinition, invariants?: Invariant[]) {
    const protocol = compiled.get(definition) ?? compile(definition);
    compiled.set(definition, protocol);

    this.driver = new HostDriver(protocol);
    this.#surroundings = { definition, protocol, reusesIds: true };
    this.#invariants = guaranteesOf(definition, invariants);
  }

  async play(choice: Choice): Promise<{ answers: Signal<'ANSWER'>[]; complaint?: string }> {
    const before = this.#state;
    const stimulus = stimulusOf(this.#surroundings, before, choice);
    const answers = await this.driver.play(stimulus);

    const [record, ...more] = this.driver.records.slice(before.world.seq);
    if (!record || more.length > 0) return { answers, complaint: OFF_THE_PATH };

    const transition = transitionOf(before, stimulus, { commit: record, answers });
    this.#state = transition.after;

    const breach =
      breachOfStep(this.#invariants, transition) ?? breachOfState(this.#invariants, this.#state);
    return { answers, complaint: breach && `"${breach.invariant}" is broken: ${breach.message}` };
  }
}

/**
 * Plays a path on the real host, with a journal in memory, a manual clock, and effects that end as
 * the path says. A crash reopens the run from its journal. Rejects, listing the steps, if the host
 * leaves the path or breaks an invariant. Resolves with the journal.
 *
 * @example
 * test.for(await generatePaths({ protocol }))('$name', (path) => replayPath(path, { protocol }));
 */
export async function replayPath(
  { name, steps }: Path,
  { protocol = builtIn, invariants, onStep }: ReplayOptions = {},
): Promise<readonly JournalRecord[]> {
  const replay = new Replay(protocol, invariants);
  const { driver } = replay;

  // The replay goes on past the first failure, so that `onStep` can say what it leads to.
  let failure: Error | undefined;

  for (const [position, step] of steps.entries()) {
    const answers: Signal<'ANSWER'>[] = [];
    const fail = (complaint: string, cause?: unknown) => {
      const story = `The steps of "${name}" were:\n${listSteps(steps.slice(0, position + 1))}`;
      failure ??= new Error(`${complaint}\n${story}`, { cause });
      return failure;
    };

    for (const choice of [step.choice, ...step.followUps]) {
      const played = await replay.play(choice).catch((error) => {
        throw fail(messageOf(error), error);
      });
      answers.push(...played.answers);
      if (played.complaint) fail(played.complaint);
    }
    if (fingerprintOf(driver.world) !== step.fingerprint) fail(OFF_THE_PATH);

    const { world: view, records, effects } = driver;
    await onStep?.({ ...step, position, view, records, effects, answers });
  }

  if (failure) throw failure;
  return driver.records;
}
