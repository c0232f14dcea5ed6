import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { runIs, the } from '../../../machines/shared/select.ts';
import type { Timer } from '../../kernel/record.ts';
import { DEFAULT_SETTINGS } from '../../run/settings/settings.ts';
import type { Choice, End, Start } from '../../verify/surroundings/choice.ts';
import { endOf, isBuiltIn, nameOf, underWay } from '../../verify/surroundings/effects.ts';
import { callId, isModelEffect } from '../../verify/surroundings/model.ts';
import { canDo, canEnd, isProgramEffect } from '../../verify/surroundings/program.ts';
import type { State } from '../../verify/surroundings/state.ts';
import { addedWorkOf, extraTeammate, isAddedTimer, scriptedTasksOf } from './added-work.ts';
import { type ScriptedChoice, type ScriptedScenario, threadsOf } from './scenario.ts';

/** Which choices path generation is offered: those of a script, and what goes on without one. */

/** A timer that a protocol adds may be set again each time that it fires. */
const ADDED_TIMEOUTS = 3;

/** What a path has used up of its scenario. */
export interface Progress {
  /** How far each thread has come. */
  played: number[];
  disturbances: number;
  timeouts: number;
}

export interface Offer {
  choice: Choice;
  /** The progress once it is made. */
  progress: Progress;
  /** Where in the script it comes from, if it does. */
  source?: ScriptedChoice;
}

/** A host that pauses lets only those effects go on that could not run again. */
function endable(state: State) {
  return underWay(state).filter(([, { repeatable }]) => state.live || !repeatable);
}

function nextTimer({ world, live }: State): [string, Timer] | undefined {
  return live ? [...world.timers].sort(([, a], [, b]) => a.due - b.due)[0] : undefined;
}

function waitFor({ world }: State, [timer, { due }]: [string, Timer]): Choice {
  return { type: 'wait', ms: due - world.clock, timer };
}

/** What a scripted choice means in this state. Nothing, if it cannot happen now. */
function instancesOf(scripted: ScriptedChoice, state: State, place: string): Choice[] {
  if (scripted.type === 'wait') {
    const timer = nextTimer(state);
    return timer ? [waitFor(state, timer)] : [];
  }
  // The host lets a closing run finish first.
  const isClosing = the(state.world, 'run').context.ending && !runIs(state.world, 'finished');
  if (scripted.type === 'continue' && isClosing) return [];
  if (scripted.type === 'program') {
    if (!canDo(state, scripted)) return [];

    const { deed } = scripted;
    if (deed.kind !== 'call') return [scripted];
    return [
      { ...scripted, deed: { ...deed, use: { ...deed.use, id: callId(deed.use.name, place) } } },
    ];
  }
  if (scripted.type !== 'end') return [scripted];

  const calls = scripted.calls?.map((use, n) => ({
    ...use,
    id: callId(use.name, `${place}.${n}`),
  }));
  return endable(state)
    .filter(([address, { effect }]) =>
      `${nameOf(address, effect)} `.startsWith(`${scripted.effect} `),
    )
    .filter(
      ([, { effect }]) => effect.kind !== 'agent.prompt' || canEnd(state, effect, scripted.as),
    )
    .map(([address, { effect }]) => endOf(address, effect, { ...scripted, calls }));
}

function endTheSame(one: Choice, other: Choice): boolean {
  return one.type === 'end' && other.type === 'end' && one.address === other.address;
}

/** What the host does unasked, straight after `choice` has led from `before` to `state`. */
export function followUpOf(before: State, choice: Choice, state: State): Choice | undefined {
  if (!state.live && runIs(state.world, 'closing')) return { type: 'close' };

  const [id = '', timer] = (choice.type === 'wait' && nextTimer(state)) || [];
  const isDue = timer && timer === before.world.timers.get(id) && timer.due <= state.world.clock;
  return isDue ? waitFor(state, [id, timer]) : undefined;
}

export class Script {
  readonly #scenario: ScriptedScenario;
  readonly #definition: ProtocolDefinition;
  readonly #tasks: Set<string>;

  constructor(scenario: ScriptedScenario, definition: ProtocolDefinition) {
    this.#scenario = scenario;
    this.#definition = definition;
    this.#tasks = scriptedTasksOf(scenario);
  }

  get start(): Offer {
    const { settings, roles, startsRed } = this.#scenario;
    const choice: Start = {
      type: 'start',
      goal: 'The goal.',
      base: startsRed ? 'base!' : 'base',
      settings: { ...DEFAULT_SETTINGS, ...settings },
      roles,
      files: this.#scenario.files,
    };

    const played = threadsOf(this.#scenario).map(() => 0);
    return { choice, progress: { played, disturbances: 0, timeouts: 0 } };
  }

  /** All that can happen next. */
  offers(state: State, progress: Progress): Offer[] {
    const { given = [], slow = [], disturbances = 1 } = this.#scenario;
    const isOpening = (progress.played[0] ?? 0) < given.length;
    const unscripted = (choice: Choice): Offer => ({ choice, progress });

    if (runIs(state.world, 'finished')) {
      const next = this.#scripted(state, progress, isOpening);
      return next.filter(({ choice }) => choice.type === 'continue');
    }

    const extra = extraTeammate(state, this.#tasks);
    if (extra) return [unscripted(extra)];

    // Only a script moves its own agents and their programs. Other effects end by themselves.
    const scripted = this.#scripted(state, progress, isOpening);
    const routine = endable(state)
      .filter(
        ([, { effect }]) => isBuiltIn(effect) && !isModelEffect(effect) && !isProgramEffect(effect),
      )
      .map(([address, { effect }]) => endOf(address, effect));

    const instead = (of: Choice) => scripted.filter(({ choice }) => endTheSame(choice, of));
    const first = (choice: Choice) =>
      isOpening && instead(choice).length > 0
        ? instead(choice)
        : [...instead(choice), unscripted(choice)];

    const isSlow = ({ effect }: End) => !isOpening && slow.some((kind) => effect.startsWith(kind));
    const quick = routine.find((end) => !isSlow(end));
    if (quick) return first(quick);

    const [work] = addedWorkOf(this.#definition, state, this.#tasks);
    const timeout = isOpening && scripted.length > 0 ? [] : this.#addedTimeout(state, progress);
    const others = [...scripted, ...routine.map(unscripted), ...timeout];
    if (!work) return others;
    if (isOpening || progress.disturbances >= disturbances) return first(work.ordinary);

    // Added work would multiply the interleavings, so to overtake it counts as a disturbance.
    const overtaking = others.filter(({ choice }) => !endTheSame(choice, work.ordinary));
    const disturbing = [...work.disturbances.map(unscripted), ...overtaking].map((offer) => ({
      ...offer,
      progress: { ...offer.progress, disturbances: progress.disturbances + 1 },
    }));
    return [...first(work.ordinary), ...disturbing];
  }

  #scripted(state: State, progress: Progress, isOpening: boolean): Offer[] {
    const threads = threadsOf(this.#scenario).slice(0, isOpening ? 1 : undefined);

    return threads.flatMap((thread, number) => {
      const position = progress.played[number] ?? 0;
      const next = { ...progress, played: progress.played.with(number, position + 1) };

      return [thread[position] ?? []].flat().flatMap((source) => {
        const choices = instancesOf(source, state, `${number}.${position}`);
        return choices.map((choice) => ({ choice, progress: next, source }));
      });
    });
  }

  #addedTimeout(state: State, progress: Progress): Offer[] {
    const timer = nextTimer(state);
    if (!timer || !isAddedTimer(timer[1]) || progress.timeouts === ADDED_TIMEOUTS) return [];

    const next = { ...progress, timeouts: progress.timeouts + 1 };
    return [{ choice: waitFor(state, timer), progress: next }];
  }
}
