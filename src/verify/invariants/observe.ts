import { type Address, at, chartOf } from '../../../machines/shared/addresses.ts';
import { type EffectClass, hasSideEffects } from '../../../machines/shared/calls.ts';
import type { ChartName, Contexts } from '../../../machines/shared/charts.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import type { Notice, Notices } from '../../../machines/shared/events.ts';
import { type Actor, find } from '../../../machines/shared/select.ts';
import type { ActorSnapshot, View } from '../../../machines/shared/view.ts';
import type { TurnInput } from '../../../machines/turn/types.ts';
import { builtInTools } from '../../tools/toolbox.ts';
import { SUBMIT_REVIEW } from '../surroundings/model.ts';
import type { Transition } from '../surroundings/state.ts';

/** Invariants read states, records and the tools' declarations, and never a guard or its facts. */

export const TOOLS = new Map([...builtInTools, SUBMIT_REVIEW].map((tool) => [tool.name, tool]));

export function changesSomething(tool: string): boolean {
  return hasSideEffects(TOOLS.get(tool)?.effect as EffectClass);
}

/** The turn of any agent, whichever chart runs it. */
export function turnOf(view: View, agent: string): ActorSnapshot<TurnInput> | undefined {
  return find(view, at.turn(agent)) ?? find(view, at.agentTurn(agent));
}

export function noticesOf<Type extends keyof Notices>({ commit }: Transition, type: Type) {
  return commit.notices?.filter((notice) => notice.type === type) as Notice<Type>[] | undefined;
}

export interface Moved<Chart extends ChartName> {
  address: Address;
  event: string;
  path: string;
  before: Actor<Chart> | undefined;
}

/** The changes of state that one chart's actors made in a step. */
export function movesOf<Chart extends ChartName>(step: Transition, chart: Chart) {
  const moved: Moved<Chart>[] = [];

  for (const [address, event, path] of step.commit.moves ?? []) {
    if (chartOf(address) !== chart) continue;
    moved.push({ address, event, path, before: find<Chart>(step.before.world, address) });
  }
  return moved;
}

/** The tool calls that a step let through. */
export function toolsStarted({ commit }: Transition) {
  const started: { address: Address; effect: Effect<'tool.run'> }[] = [];

  for (const address in commit.effects) {
    const effect = commit.effects[address]?.effect;
    if (effect?.kind === 'tool.run') started.push({ address, effect });
  }
  return started;
}

/** Whether the step is `speaker` calling `name` with at least these arguments. */
export function says({ move }: Transition, speaker: string, name: string, input: object): boolean {
  const matches = (given: Record<string, unknown>) =>
    Object.entries(input).every(([key, value]) => given[key] === value);

  return (
    move.said?.by === speaker &&
    move.said.uses.some((use) => use.name === name && matches(use.input))
  );
}

export function fits(task: Contexts['task'], teammate: Contexts['teammate']): boolean {
  return [null, teammate.role].includes(task.role) && (task.readOnly || !teammate.readOnly);
}
