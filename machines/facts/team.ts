import type { TeamEvent } from '../team.ts';
import { LEAD, listed, RUNTIME, USER } from '../vocabulary/addresses.ts';
import { stateOf, type View } from '../vocabulary/view.ts';
import { all, find, nextRequestId, the } from './select.ts';

const NAME = /^[A-Za-z][\w-]{0,39}$/;

export interface TeamFacts {
  /** Those who can still read mail, the Lead included. */
  members: string[];
  recipient: string | null;
  badName: { name: string; flaw: 'malformed' | 'reserved' | 'taken' } | null;
  nextRequestId: string;
}

function badNameAmong(view: View, names: string[]): TeamFacts['badName'] {
  const seen = new Set<string>();

  for (const name of names) {
    const folded = name.toLowerCase();
    if (!NAME.test(name)) return { name, flaw: 'malformed' };
    if ([LEAD, USER, RUNTIME].includes(folded)) return { name, flaw: 'reserved' };
    if (seen.has(folded) || find(view, listed.named(name))) return { name, flaw: 'taken' };
    seen.add(folded);
  }
  return null;
}

export function teamFacts(view: View, _context: unknown, event: TeamEvent): TeamFacts {
  const teammates = all(view, 'teammate').filter((actor) => stateOf(actor) !== 'SHUTDOWN');
  const members = [
    ...(stateOf(the(view, 'lead')) === 'SHUTDOWN' ? [] : [LEAD]),
    ...teammates.map(({ context }) => context.name),
  ];

  const to = event.type === 'SEND' ? event.to.toLowerCase() : undefined;
  const names = event.type === 'PROPOSE' ? event.proposal.members.map(({ name }) => name) : [];

  return {
    members,
    recipient:
      members.find((name) => name.toLowerCase() === to && name !== event.caller.agent) ?? null,
    badName: badNameAmong(view, names),
    nextRequestId: nextRequestId(view),
  };
}
