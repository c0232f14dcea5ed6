import { at, LEAD, listed } from '../shared/addresses.ts';
import { type Hook, hooksFor } from '../shared/hooks.ts';
import { roleAllows } from '../shared/roles.ts';
import { find, hasTag, nextRequestId, noteOf, settingsOf, the } from '../shared/select.ts';
import { waitsForAPerson } from '../shared/settings.ts';
import type { View } from '../shared/view.ts';
import { leaseOf } from '../task/select.ts';
import type { CallContext, CallFacts } from './types.ts';

/** Where a member works, and whether its plan gate lets it change anything. */
export function accessOf(
  view: View,
  member: string,
): Pick<CallFacts, 'task' | 'place' | 'gateIsOpen'> {
  const owned = find(view, listed.taskOf(member));
  const task = hasTag(owned, 'leased') ? owned?.context : undefined;
  const tip = { tip: the(view, 'merge-queue').context.tip };
  const leased = task && (task.readOnly ? tip : { lease: leaseOf(task) });

  return {
    task: task?.id ?? null,
    place: member === LEAD ? tip : (leased ?? null),
    gateIsOpen: task !== undefined && hasTag(find(view, at.planGate(task.id)), 'open'),
  };
}

export function callFacts(view: View, { member, name, effect }: CallContext): CallFacts {
  const teammate = member === LEAD ? undefined : find(view, at.teammate(member))?.context;
  const role = teammate && noteOf(view, 'role', teammate.role);
  const settings = settingsOf(view);
  const hasHook = (event: Hook['event']) =>
    effect !== 'query' && hooksFor(settings.hooks, event, name).length > 0;

  return {
    ...accessOf(view, member),
    roleAllowsTool: !role || roleAllows(role, name),
    userDeniesTool: settings.deniedTools?.includes(name) ?? false,
    hasPreHook: hasHook('PreToolUse'),
    hasPostHook: hasHook('PostToolUse'),
    someoneWillAnswer: waitsForAPerson(settings),
    nextRequestId: nextRequestId(view),
  };
}
