import { type Actor, type Contexts, find } from '../../../machines/facts/select.ts';
import { type Address, chartOf } from '../../../machines/vocabulary/addresses.ts';
import { type EffectClass, hasSideEffects } from '../../../machines/vocabulary/calls.ts';
import type { Effect } from '../../../machines/vocabulary/effects.ts';
import type { Notice, Notices } from '../../../machines/vocabulary/events.ts';
import { type ActorRecord, pathOf } from '../../../machines/vocabulary/view.ts';
import { builtInTools } from '../../tools/toolbox.ts';
import type { Transition } from '../state.ts';

/** Invariants read states, commits and the tools' declarations, and never a guard or its facts. */

export const TOOLS = new Map(builtInTools.map((tool) => [tool.name, tool]));

export function changesSomething(tool: string): boolean {
  return hasSideEffects(TOOLS.get(tool)?.effect as EffectClass);
}

/** Whether an actor is in one of these states, or in a state inside one. */
export function isIn(actor: ActorRecord | undefined, ...paths: string[]): boolean {
  const path = actor ? pathOf(actor.value) : '';
  return paths.some((prefix) => path.startsWith(prefix));
}

export function noticesOf<Type extends keyof Notices>({ commit }: Transition, type: Type) {
  return commit.notices?.filter((notice) => notice.type === type) as Notice<Type>[] | undefined;
}

export interface Moved<Chart extends keyof Contexts> {
  address: Address;
  event: string;
  path: string;
  before: Actor<Chart> | undefined;
}

/** The changes of state that one chart's actors made in a step. */
export function movesOf<Chart extends keyof Contexts>(step: Transition, chart: Chart) {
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
