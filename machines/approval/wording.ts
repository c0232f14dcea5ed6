import type { Letter } from '../shared/mail.ts';
import type { Commands } from '../shared/settings.ts';
import { headline, listOf } from '../shared/text.ts';
import type { MemberSpec, Proposal } from '../shared/work.ts';
import type { Scope } from './types.ts';

export const NOBODY_TO_ASK =
  'Not run: this needs permission that no rule gives, and nobody is here to ask, so nobody can grant one. Do it another way, or call fail_task and say what you need.';

export const CLOSING = 'The run is closing, so nobody can join it. Start a new run.';

export const UNANSWERED = 'The user did not answer in time, so the request has expired.';

export function approvedWith(scope: Scope, note: string): string {
  const what = scope.kind === 'host' ? `the set-up's connection to ${scope.host}` : 'your request';
  return `I approved ${what}, with this note:\n${note}`;
}

export function denied(feedback: string | null): string {
  return feedback
    ? `The user said no: ${feedback}`
    : 'The user said no. Do not ask for the same again.';
}

export function withdrawn(fromUser: Letter[]): string {
  if (fromUser.length === 0) return 'The request was withdrawn before it was decided.';

  const words = fromUser.map(({ content }) => content).join('\n\n');
  return `The request was withdrawn, and nothing was granted. The user wrote:\n${words}`;
}

export function copyForLead(operation: string, decision: string, isByUser: boolean): string {
  const unanswered = decision === 'denied' ? 'denied, as nobody is here to grant it' : decision;
  return `Asked for a permission that only the user can give. Outcome: ${isByUser ? `${decision} by the user` : unanswered}. ${headline(operation, 300)}`;
}

/** Says where a granted proposal's commands did not come into force as they were proposed. */
export function commandsInForce(
  proposed: Pick<Proposal, 'setup' | 'check'>,
  { setup, check }: Commands,
): string | undefined {
  const standing = (name: string, wanted: string | null, inForce: string | null | undefined) => {
    if (wanted === null || wanted === inForce) return [];
    return inForce
      ? `The ${name} stays \`${inForce}\`.`
      : `Only the headcount is approved, so the ${name} \`${wanted}\` will not run.`;
  };
  const isRestricted = setup?.command === proposed.setup && !setup.network;

  const notes = [
    standing('set-up', proposed.setup, setup?.command),
    isRestricted ? 'The set-up reaches package registries, and not the open network.' : [],
    standing('check', proposed.check, check),
  ];
  return notes.flat().join(' ') || undefined;
}

export function cannotSpawn(members: MemberSpec[], spawned: string[]): string {
  const left = members.map(({ name }) => name).filter((name) => !spawned.includes(name));
  return `That name is taken or not in this approval. It can still spawn: ${listOf(left)}. For anyone else, call propose_team.`;
}
