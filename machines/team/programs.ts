import { listed } from '../shared/addresses.ts';
import { agentNameOf, agentProgramOf, OWN_TOOLS, WRITING_TOOLS } from '../shared/agents.ts';
import { roleAllows } from '../shared/roles.ts';
import { all, noteOf } from '../shared/select.ts';
import type { Settings } from '../shared/settings.ts';
import { stateOf, type View } from '../shared/view.ts';
import type { MemberSpec } from '../shared/work.ts';
import type { Misfit } from './types.ts';

function modelOfMember(view: View, member: MemberSpec, settings: Settings): string {
  return member.model ?? noteOf(view, 'role', member.role)?.model ?? settings.model;
}

/** Why a member's agent program could not be held to the member's terms, if it has one. */
export function misfitOf(
  view: View,
  member: MemberSpec,
  teamBudget: number | null,
  settings: Settings,
): Misfit | null {
  const model = modelOfMember(view, member, settings);
  if (agentNameOf(model) === null) return null;

  const who = { member: member.name, model };
  const program = agentProgramOf(model, settings);
  if (!program) return { ...who, flaw: 'unnamed', programs: Object.keys(settings.agents ?? {}) };
  if (program.signIn && teamBudget !== null) return { ...who, flaw: 'budget' };

  const role = noteOf(view, 'role', member.role);
  const tools = OWN_TOOLS.filter(
    (tool) => role && !roleAllows(role, tool) && !(member.readOnly && WRITING_TOOLS.includes(tool)),
  );
  return tools.length > 0 ? { ...who, flaw: 'role', role: member.role, tools } : null;
}

/** The teammates that are at work or may still be spawned, each with its team's budget. */
export function expectedMembers(view: View): { member: MemberSpec; budget: number | null }[] {
  const living = all(view, 'teammate').filter((actor) => stateOf(actor) !== 'SHUTDOWN');

  return all(view, 'approval', listed.proposals).flatMap((approval) => {
    const { id, scope, spawned } = approval.context;
    if (scope.kind !== 'team') return [];

    const isOpen = ['pending', 'granted'].includes(stateOf(approval));
    const waiting = scope.members.filter(({ name }) => isOpen && !spawned.includes(name));
    const atWork = living.map(({ context }) => context).filter(({ team }) => team === id);
    return [...atWork, ...waiting].map((member) => ({ member, budget: scope.budget }));
  });
}

/** The run's own model, and those of its expected members. */
export function modelsInUse(view: View, settings: Settings): string[] {
  const members = expectedMembers(view).map(({ member }) => modelOfMember(view, member, settings));
  return [settings.model, ...members];
}
