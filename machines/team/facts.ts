import { LEAD, listed, RUNTIME, USER } from '../shared/addresses.ts';
import { objectionTo } from '../shared/prices.ts';
import { all, find, nextRequestId, settingsOf, the } from '../shared/select.ts';
import { stateOf, type View } from '../shared/view.ts';
import { misfitOf } from './programs.ts';
import type { TeamEvent, TeamFacts } from './types.ts';

const NAME = /^[A-Za-z][\w-]{0,39}$/;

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

function badModelIn(view: View, event: TeamEvent): TeamFacts['badModel'] {
  for (const { model } of event.type === 'PROPOSE' ? event.proposal.members : []) {
    const objection = model && objectionTo(model, settingsOf(view));
    if (objection) return { model, objection };
  }
  return null;
}

function misfitIn(view: View, event: TeamEvent): TeamFacts['misfit'] {
  if (event.type !== 'PROPOSE') return null;

  const { members, budget } = event.proposal;
  const misfits = members.map((member) => misfitOf(view, member, budget, settingsOf(view)));
  return misfits.find(Boolean) ?? null;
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
    badModel: badModelIn(view, event),
    misfit: misfitIn(view, event),
    nextRequestId: nextRequestId(view),
  };
}
