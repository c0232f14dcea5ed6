import { type Address, at, listed } from '../../machines/shared/addresses.ts';
import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import type { Effect } from '../../machines/shared/effects.ts';
import { NO_USAGE, US_ONLY_PREMIUM } from '../../machines/shared/model.ts';
import { find, noteOf, questionsOf, runIs, the } from '../../machines/shared/select.ts';
import type { View } from '../../machines/shared/view.ts';
import type { Command } from '../run/commands.ts';
import { DEFAULT_SETTINGS } from '../run/settings/settings.ts';
import type { Scenario } from './scenario.ts';
import type { Choice, Deed, End, Start } from './surroundings/choice.ts';
import {
  endOf,
  ordinaryEndOf,
  successOf,
  underWay,
  unusualEndsOf,
} from './surroundings/effects.ts';
import { type PaidCall, paidCallOf, worstCaseOf } from './surroundings/model.ts';
import { askerOf, canDo, nextDeedOf, signsIn } from './surroundings/program.ts';
import type { Brief } from './surroundings/sensible.ts';
import type { State } from './surroundings/state.ts';

/** Which choices the checker and the simulation are offered: ordinary ones, and disturbances. */

export interface Disturbance {
  kind: string;
  choice: Choice;
}

const MODEL = 'abstract';

/** At this price the longest reply costs a dollar at most. */
const OUTPUT_PRICE = 31.25 / US_ONLY_PREMIUM;

/** A run must be able to end without waiting this long, so such a timer counts as a disturbance. */
const LONG_WAIT_MS = 3_600_000;

export function startOf(scenario: Scenario): Start {
  const { tasks, teammates, staffedByLead, startsRed, roles, settings } = scenario;

  return {
    type: 'start',
    base: startsRed ? 'base!' : 'base',
    roles,
    files: scenario.files,
    settings: {
      ...DEFAULT_SETTINGS,
      check: 'test',
      model: MODEL,
      leadModel: MODEL,
      // Calls are free unless the scenario sets a budget, since only then can their cost matter.
      prices: { [MODEL]: { ...NO_USAGE, output: settings?.budget ? OUTPUT_PRICE : 0 } },
      ...settings,
    },
    ...(staffedByLead ? { goal: 'A goal.' } : { goal: '', tasks, teammates }),
  };
}

function user(command: Command): Choice {
  return { type: 'user', command };
}

/** The clock stands still, and any timer may be the next to fire. */
function timeouts({ world, live }: State, long: boolean): Choice[] {
  if (!live) return [];

  // A check that outlasts the grace of a stop, or a slow resolver, is as unusual as a long wait.
  const isLong = (id: string, { address, due }: { address: Address; due: number }) =>
    address === at.mergeQueue || id.includes('timeToResolve') || due - world.clock >= LONG_WAIT_MS;

  return [...world.timers]
    .filter(([id, timer]) => isLong(id, timer) === long)
    .map(([timer]) => ({ type: 'wait', ms: 0, timer }));
}

function restart(view: View, ref?: string): Choice {
  // The user takes the advice that comes with this pause, which would otherwise come again.
  const isHeld = the(view, 'run').context.pause?.reason === 'sandbox';
  return { type: 'restart', settings: isHeld ? { onAsk: 'wait' } : {}, ref };
}

/** A program that is being ended may still do its next thing first. */
function programChoices(
  brief: Brief,
  state: State,
  address: Address,
  prompt: Effect<'agent.prompt'>,
) {
  const deed = nextDeedOf(brief, state, prompt);
  const choices: Choice[] = state.aborted.includes(address)
    ? [endOf(address, prompt, { as: 'aborted' })]
    : [];

  if (deed === 'end') choices.push(endOf(address, prompt));
  else if (deed) choices.push({ type: 'program', agent: prompt.agent, deed });
  return choices;
}

/** What happens when all goes well. The user answers and resumes, but never stops the run. */
export function ordinaryChoices(brief: Brief, state: State): Choice[] {
  const { world, live } = state;
  if (runIs(world, 'finished')) return [];

  const choices = [
    ...underWay(state).flatMap(([address, { effect }]) =>
      effect.kind === 'agent.prompt'
        ? programChoices(brief, state, address, effect)
        : ordinaryEndOf(brief, state, address, effect),
    ),
    ...timeouts(state, false),
    ...questionsOf(world).map((id) => user({ command: 'approve', id })),
  ];
  if (!live) choices.push(runIs(world, 'closing') ? { type: 'close' } : restart(world));
  return choices;
}

function ofKind(kind: string, choices: Choice[] = []): Disturbance[] {
  return choices.map((choice) => ({ kind, choice }));
}

function modelTrouble(
  scenario: Scenario,
  state: State,
  address: Address,
  effect: Effect,
  call: PaidCall,
) {
  const { mischief, faults = [] } = scenario;
  const asker = askerOf(state.world, address, effect);
  const responses = asker && mischief?.(asker.agent, state.world);
  const isDear = worstCaseOf(state.world, call) > 0;
  const failures: End['as'][] = isDear ? [...faults, 'broken at its end'] : faults;

  // The reply can win the race against the abort.
  const late = state.aborted.includes(address) ? [successOf(scenario, state, address, effect)] : [];
  const misbehaviour = responses?.map((calls) => endOf(address, effect, { calls }));
  const failed = failures.map((as) => endOf(address, effect, { as }));

  return [
    ...ofKind('late reply', late),
    ...ofKind(`misbehaving ${asker?.profile === 'lead' ? 'Lead' : 'agent'}`, misbehaviour),
    ...ofKind('fault', failed),
  ];
}

function programTrouble(
  { mischief }: Scenario,
  state: State,
  address: Address,
  prompt: Effect<'agent.prompt'>,
) {
  const { agent } = prompt;
  const deeds: Deed[] = signsIn(state.world, prompt)
    ? (mischief?.(agent, state.world) ?? []).map((calls) => ({ kind: 'hear', calls }))
    : [{ kind: 'ask the model', isSide: true }];
  const choices = deeds.map((deed) => ({ type: 'program' as const, agent, deed }));

  return [
    ...ofKind('fault', [endOf(address, prompt, { as: 'broken down' })]),
    ...ofKind(
      'misbehaving agent',
      choices.filter((choice) => canDo(state, choice)),
    ),
  ];
}

function gitTrouble({ git = [] }: Scenario, view: View, address: Address, effect: Effect): End[] {
  if (effect.kind === 'merge.build') {
    const losers = git.includes('conflict') ? effect.submissions : [];
    const isContested = git.includes('all conflict') && effect.submissions.length > 1;
    return [
      ...losers.map(({ task }) => endOf(address, effect, { as: 'conflict', task })),
      ...(isContested ? [endOf(address, effect, { as: 'all conflict' })] : []),
    ];
  }
  // A flake that came twice in a row would be a failure to anyone.
  const isAFirstLook =
    effect.kind === 'merge.check' && the(view, 'merge-queue').context.doubted === null;
  if (isAFirstLook && git.includes('flake')) return [endOf(address, effect, { as: 'red' })];
  if (effect.kind !== 'lease.commit') return [];

  return git
    .filter((kind) => kind !== 'flake' && kind !== 'all conflict')
    .filter(
      (kind) => kind !== 'fails its own check' || noteOf(view, 'task', effect.lease.task)?.check,
    )
    .map((kind) => endOf(address, effect, { as: kind === 'conflict' ? 'unresolved' : kind }));
}

function requestTrouble({ requests = [] }: Scenario, address: Address, effect: Effect): End[] {
  if (effect.kind !== 'merge.catchUp' && effect.kind !== 'merge.revert') return [];

  return requests
    .filter((as) => as !== 'red' || effect.kind === 'merge.catchUp')
    .map((as) => endOf(address, effect, { as }));
}

function continuations({ continues }: Scenario): Choice[] {
  return continues ? [{ type: 'continue' }, { type: 'continue', text: 'More.' }] : [];
}

function changedRules(address: Address, effect: Effect): End[] {
  return effect.kind === 'merge.judge' ? [endOf(address, effect, { as: 'deny' })] : [];
}

function latecomers({ latecomer }: Scenario, view: View): Choice[] {
  const isDue = latecomer && !find(view, listed.named(latecomer.name));
  return isDue ? [{ type: 'add', tasks: [], teammates: [latecomer] }] : [];
}

function crashes({ world, live, ref }: State): Choice[] {
  if (!live) return [];

  const landing = world.effects.get(at.mergeQueue)?.effect;
  const isMoving = landing?.kind === 'merge.land' && landing.next !== ref;
  return [
    restart(world),
    ...(isMoving ? [restart(world, landing.next)] : []),
    { type: 'interrupt' },
  ];
}

/** All else that the scenario, or an effect that the protocol adds, lets happen. */
export function disturbances(
  scenario: Scenario,
  state: State,
  definition: ProtocolDefinition,
): Disturbance[] {
  const { world } = state;
  if (runIs(world, 'finished')) return ofKind('command', continuations(scenario));

  const ends = underWay(state).flatMap(([address, { effect }]) => {
    if (effect.kind === 'agent.prompt') return programTrouble(scenario, state, address, effect);

    const call = paidCallOf(world, address, effect);
    return call
      ? modelTrouble(scenario, state, address, effect, call)
      : [
          ...ofKind('git', gitTrouble(scenario, world, address, effect)),
          ...ofKind('git', requestTrouble(scenario, address, effect)),
          ...ofKind('changed rules', changedRules(address, effect)),
          ...ofKind(effect.kind, unusualEndsOf(definition, address, effect)),
        ];
  });
  const strays = scenario.strays?.(world).map((stray): Choice => ({ ...stray, type: 'stray' }));
  const denials = questionsOf(world).map((id) => user({ command: 'deny', id }));

  return [
    ...ends,
    ...ofKind('stray', strays),
    ...ofKind('timeout', timeouts(state, true)),
    ...ofKind('denial', denials),
    ...ofKind('command', scenario.commands?.(world).map(user)),
    ...ofKind('command', latecomers(scenario, world)),
    ...ofKind('crash', scenario.crashes ? crashes(state) : []),
  ];
}
