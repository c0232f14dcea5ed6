import type { Letter } from '../vocabulary/mail.ts';
import { headline, listOf } from '../vocabulary/text.ts';
import type { MemberSpec } from '../vocabulary/work.ts';

export const NOBODY_TO_ASK =
  'Not run: this needs permission that no rule gives, and nobody is here to ask. Do it another way, or call fail_task and say what you need.';

export const CLOSING = 'The run is closing, so nobody can join it. Start a new run.';

export const UNANSWERED = 'The user did not answer in time, so the request has expired.';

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

export function copyForLead({ operation }: { operation: string }): string {
  return `Asked the user for permission, which only the user can give: ${headline(operation, 300)}`;
}

export function droppedCommands(commands: (string | null)[]): string | undefined {
  const dropped = commands.filter((command) => command !== null);
  if (dropped.length === 0) return undefined;

  return `Only the headcount is approved. These commands will not run: ${listOf(dropped)}.`;
}

export function cannotSpawn(members: MemberSpec[], spawned: string[]): string {
  const left = members.map(({ name }) => name).filter((name) => !spawned.includes(name));
  return `That name is taken or not in this approval. It can still spawn: ${listOf(left)}. For anyone else, call propose_team.`;
}
