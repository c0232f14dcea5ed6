import { membersOf } from '../../../machines/approval/select.ts';
import { planRequestId } from '../../../machines/plan-gate/select.ts';
import { at, listed } from '../../../machines/shared/addresses.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import { all, find, tagged } from '../../../machines/shared/select.ts';
import { stateOf, type View } from '../../../machines/shared/view.ts';
import { COMPLETE, proposeTeam, review, SUBMIT_PLAN, spawnTeammate, use } from './calls.ts';
import type { Additions, Use } from './choice.ts';

/** What the models of a run are meant to do, beyond finishing the tasks that they get. */
export interface Brief extends Partial<Additions> {
  /** Whether the Lead has to ask for the tasks and the team. */
  staffedByLead?: boolean;
  /** What a teammate calls before `complete_task`, in the same response. */
  work?: Use[];
}

function staff({ tasks = [], teammates = [] }: Brief, view: View): Use[] {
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

function lead(brief: Brief, view: View): Use[] {
  const [unreviewed] = tagged(view, 'unreviewed');
  const gate = unreviewed && find<'plan-gate'>(view, unreviewed);
  if (gate) return [use('review_plan', { request_id: planRequestId(gate.context), approve: true })];

  return brief.staffedByLead ? staff(brief, view) : [];
}

function teammate({ work = [] }: Brief, name: string, view: View): Use[] {
  const request = find(view, at.teammate(name))?.context.shutdown.pending;
  if (request) return [use('respond_shutdown', { request_id: request, approve: true })];

  const gate = find(view, listed.gateOf(name));
  if (!gate || stateOf(gate) === 'pending') return [];

  if (['required', 'rejected'].includes(stateOf(gate))) return [SUBMIT_PLAN];
  return find(view, listed.taskOf(name))?.context.readOnly ? [COMPLETE] : [...work, COMPLETE];
}

/** What a model that follows its instructions would call now. With no calls, it ends its turn. */
export function sensibleResponse(
  brief: Brief,
  { agent, profile }: Pick<Effect<'model.call'>, 'agent' | 'profile'>,
  view: View,
): Use[] {
  if (profile === 'subagent') return [];
  if (profile === 'reviewer') return [review(true)];
  return profile === 'lead' ? lead(brief, view) : teammate(brief, agent, view);
}
