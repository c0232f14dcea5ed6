import { membersOf } from '../../../machines/approval/select.ts';
import { protocol as builtIn } from '../../../machines/protocol.ts';
import { chartOf, listed } from '../../../machines/shared/addresses.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { all, find, requestIdsOf, runIs, tagged } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Timer } from '../../kernel/record.ts';
import { FAIL, teammate } from '../../verify/surroundings/calls.ts';
import type { Choice } from '../../verify/surroundings/choice.ts';
import {
  endOf,
  isBuiltIn,
  ordinaryEndOf,
  underWay,
  unusualEndsOf,
} from '../../verify/surroundings/effects.ts';
import { isModelEffect } from '../../verify/surroundings/model.ts';
import type { State } from '../../verify/surroundings/state.ts';
import { type ScriptedScenario, scriptOf } from './scenario.ts';

/**
 * The work that a protocol adds: its effects, tasks, questions and timers. A script that was written
 * for the built-in protocol knows nothing of them, so they go on without one.
 */

/** One piece of such work: how it goes when all is well, and how else it can. */
export interface AddedWork {
  ordinary: Choice;
  disturbances: Choice[];
}

/** The names of the teammates that join for added tasks start with this. */
const EXTRA = 'extra';

const BUILT_IN_ASKERS = ['approval', 'plan-gate', 'call'];

/** The ids of the tasks that a script creates, or that its catch-up does. Any other task is the protocol's. */
export function scriptedTasksOf(scenario: ScriptedScenario): Set<string> {
  const tasks = scriptOf(scenario).flatMap((choice) => {
    if (choice.type === 'add') return choice.tasks;
    if (choice.type === 'end' && choice.effect === 'merge.catchUp') return { id: 'catch-up-1' };
    return choice.type === 'end' ? (choice.calls ?? []).flatMap(({ input }) => input.tasks) : [];
  });
  return new Set(tasks.flatMap((task) => (task as { id?: string } | undefined)?.id ?? []));
}

/** The user adds one teammate for each kind of added task that nobody is free to take. */
export function extraTeammate({ world }: State, scripted: Set<string>): Choice | undefined {
  if (!runIs(world, 'running')) return undefined;

  for (const { context } of all(world, 'task', listed.tasksIn('pending'))) {
    if (scripted.has(context.id)) continue;

    const role = context.role ?? 'developer';
    const name = `${EXTRA}-${role}`;
    const wasAdded = all(world, 'approval', listed.proposals).some((approval) =>
      membersOf(approval.context).some((member) => member.name === name),
    );
    if (!wasAdded) return { type: 'add', tasks: [], teammates: [teammate(name, { role })] };
  }
  return undefined;
}

function questions(view: View): AddedWork[] {
  const askers = tagged(view, 'asking').filter((one) => !BUILT_IN_ASKERS.includes(chartOf(one)));

  return requestIdsOf(askers.map((address) => view.actor(address))).map((id) => ({
    ordinary: { type: 'user', command: { command: 'approve', id } },
    disturbances: [{ type: 'user', command: { command: 'deny', id } }],
  }));
}

export function addedWorkOf(
  definition: ProtocolDefinition,
  state: State,
  scripted: Set<string>,
): AddedWork[] {
  const { world, live } = state;
  if (!live) return [];

  const effects = underWay(state).flatMap(([address, { effect }]): AddedWork | [] => {
    const work = (disturbances: Choice[]) => ({
      ordinary: ordinaryEndOf({}, state, address, effect),
      disturbances,
    });
    if (!isBuiltIn(effect)) return work(unusualEndsOf(definition, address, effect));
    if (!isModelEffect(effect)) return [];

    const task = find(world, listed.taskOf(effect.agent))?.context.id;
    const hasAddedTask = task !== undefined && !scripted.has(task);
    if (hasAddedTask) return work([endOf(address, effect, { calls: [FAIL] })]);
    return effect.agent.startsWith(`${EXTRA}-`) ? work([]) : [];
  });
  return [...effects, ...questions(world)];
}

export function isAddedTimer({ address, event }: Timer): boolean {
  const charts: ProtocolDefinition['charts'] = builtIn.charts;
  return !charts[chartOf(address)]?.machine.events.includes(event.type);
}
