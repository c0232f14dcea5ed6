import { membersOf } from '../../../machines/approval/select.ts';
import { planRequestId } from '../../../machines/plan-gate/select.ts';
import { at, listed } from '../../../machines/shared/addresses.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { all, find, tagged } from '../../../machines/shared/select.ts';
import { stateOf, type View } from '../../../machines/shared/view.ts';
import { type Scenario, type Use, use } from '../scenario.ts';

export const COMPLETE = use('complete_task', { result: 'Done.' });
export const SUBMIT_PLAN = use('submit_plan', { plan: 'A plan.' });

export function spawnTeammate(approval: string, name: string, task?: string): Use {
  return use('spawn_teammate', { approval_id: approval, name, prompt: 'Work.', task_id: task });
}

export function proposeTeam(members: Scenario['teammates']): Use {
  return use('propose_team', { members, rationale: 'Speed.' });
}

function staff({ tasks, teammates }: Scenario, view: View): Use[] {
  const proposals = all(view, 'approval', listed.proposals);

  if (all(view, 'task').length === 0) return [use('create_tasks', { tasks })];
  if (proposals.length === 0) return [proposeTeam(teammates)];

  return proposals
    .filter((approval) => stateOf(approval) === 'granted')
    .flatMap(({ context }) =>
      membersOf(context)
        .filter(({ name }) => !find(view, listed.named(name)))
        .map(({ name }) => spawnTeammate(context.id, name)),
    )
    .slice(0, 1);
}

function lead(scenario: Scenario, view: View): Use[] {
  const [unreviewed] = tagged(view, 'unreviewed');
  const gate = unreviewed && find<'plan-gate'>(view, unreviewed);
  if (gate) return [use('review_plan', { request_id: planRequestId(gate.context), approve: true })];

  return scenario.staffedByLead ? staff(scenario, view) : [];
}

function teammate({ work = [] }: Scenario, name: string, view: View): Use[] {
  const request = find(view, at.teammate(name))?.context.shutdown.pending;
  if (request) return [use('respond_shutdown', { request_id: request, approve: true })];

  const gate = find(view, listed.gateOf(name));
  if (!gate || stateOf(gate) === 'pending') return [];

  return ['required', 'rejected'].includes(stateOf(gate)) ? [SUBMIT_PLAN] : [...work, COMPLETE];
}

/** What a model that follows its instructions would call now. With no calls, it ends its turn. */
export function sensibleResponse(
  scenario: Scenario,
  { agent, profile }: Effect<'model.call'>,
  view: View,
): Use[] {
  if (profile === 'subagent') return [];
  return profile === 'lead' ? lead(scenario, view) : teammate(scenario, agent, view);
}
