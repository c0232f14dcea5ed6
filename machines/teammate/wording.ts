import { inert } from '../shared/envelope.ts';
import type { Notes } from '../shared/notes.ts';
import type { Role } from '../shared/roles.ts';
import { clip, listOf } from '../shared/text.ts';
import type { MemberSpec } from '../shared/work.ts';
import type { TaskContext } from '../task/types.ts';

/** Shared among all of a task's prerequisites. `get_task` has each result in full. */
const PREREQUISITE_CHARACTERS = 24_000;

function paragraphs(parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function brief(member: MemberSpec, prompt: string, { role }: { role?: Role }): string {
  return paragraphs([
    `You are ${member.name}, a teammate with the role "${member.role}".`,
    role?.prompt,
    role?.tools && `Of the workspace tools, your role may use only: ${role.tools.join(', ')}.`,
    inert(prompt),
  ]);
}

interface Circumstances extends Omit<Notes['task'], 'byUser'> {
  runCheck: string | null;
  mayChange: string[];
  needsPlan: boolean;
  trouble: string | undefined;
  prerequisites: { id: string; result: string }[];
}

export function assignment(task: TaskContext, facts: Circumstances): string {
  const { subject, description, prerequisites, trouble } = facts;
  const share = Math.floor(PREREQUISITE_CHARACTERS / Math.max(1, prerequisites.length));
  const checks = [facts.runCheck, facts.check].filter(Boolean).map((command) => `\`${command}\``);

  const body = paragraphs([
    !description.startsWith(subject) && subject,
    description,
    ...prerequisites.map(({ id, result }) => `Prerequisite ${id} is done: ${clip(result, share)}`),
    task.readOnly && 'This task is read-only. Put what you find in the result of complete_task.',
    !task.readOnly && checks.length > 0 && `The merge is checked with ${checks.join(' and ')}.`,
    !task.readOnly && facts.mayChange.length > 0 && `Its may_change: ${listOf(facts.mayChange)}.`,
    facts.needsPlan &&
      'Read what you need, then call submit_plan. You cannot change anything until it is approved.',
    trouble && `An earlier attempt ran into this: ${clip(trouble, 4_000)}`,
    task.savedRef && `Its work is not in your worktree. git_read can show it, as ${task.savedRef}.`,
  ]);

  return `<assignment task="${task.id}" attempt="${task.attempt}">\n${inert(body)}\n</assignment>`;
}

export function reminder(task: string): string {
  return `You still own task ${task}, and words do not finish it. Go on with the work, then call complete_task; or call fail_task if it cannot be done.`;
}

export const GAVE_UP = 'The teammate stopped three times without calling complete_task.';
