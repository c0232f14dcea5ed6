import type { CallContext } from '../call.ts';
import { leaseOf } from '../task.setup.ts';
import { at, LEAD, listed } from '../vocabulary/addresses.ts';
import { roleAllows } from '../vocabulary/roles.ts';
import { waitsForAPerson } from '../vocabulary/settings.ts';
import type { View } from '../vocabulary/view.ts';
import type { Place } from '../vocabulary/work.ts';
import { find, hasTag, nextRequestId, noteOf, settingsOf, the } from './select.ts';

export interface CallFacts {
  task: string | null;
  /** Null without a lease. The Lead and read-only tasks read the tip. */
  place: Place | null;
  gateIsOpen: boolean;
  roleAllowsTool: boolean;
  someoneWillAnswer: boolean;
  nextRequestId: string;
}

export function callFacts(view: View, { member, name }: CallContext): CallFacts {
  const owned = find<'task'>(view, listed.taskOf(member));
  const task = hasTag(owned, 'leased') ? owned?.context : undefined;
  const teammate = member === LEAD ? undefined : find<'teammate'>(view, at.member(member))?.context;
  const role = teammate && noteOf(view, 'role', teammate.role);
  const tip = { tip: the(view, 'merge-queue').context.tip };

  const leased = task && (task.readOnly ? tip : { lease: leaseOf(task) });
  return {
    task: task?.id ?? null,
    place: member === LEAD ? tip : (leased ?? null),
    gateIsOpen: task !== undefined && hasTag(find(view, at.planGate(task.id)), 'open'),
    roleAllowsTool: !role || roleAllows(role, name),
    someoneWillAnswer: waitsForAPerson(settingsOf(view)),
    nextRequestId: nextRequestId(view),
  };
}
