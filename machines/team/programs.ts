import { agentNameOf, agentProgramOf, OWN_TOOLS, WRITING_TOOLS } from '../shared/agents.ts';
import { roleAllows } from '../shared/roles.ts';
import { noteOf } from '../shared/select.ts';
import type { Settings } from '../shared/settings.ts';
import type { View } from '../shared/view.ts';
import type { MemberSpec } from '../shared/work.ts';
import type { Misfit } from './types.ts';

export function modelOfMember(view: View, member: MemberSpec, settings: Settings): string {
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
