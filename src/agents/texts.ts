import { listed } from '../../machines/shared/addresses.ts';
import { find, noteOf } from '../../machines/shared/select.ts';
import type { View } from '../../machines/shared/view.ts';
import { assignmentOf } from '../../machines/teammate/facts.ts';
import { sections } from '../model/prompts/shared.ts';
import { TEAM_SERVER } from './team-server.ts';

const AS_A_PROGRAM = `# How this applies to you
Use your own tools for files and commands. The team's tools come from the MCP server "${TEAM_SERVER}". Mail reaches you between turns. claim_task, submit_plan, complete_task and fail_task are carried out when your turn ends, so make such a call last, and then stop. Every process that you start ends with your turn. While a plan is due, or you have no task that writes, the files are read-only.`;

const SESSION_LOST =
  'Your earlier conversation could not be loaded. Files that you changed for the task in hand are as you left them.';

/** What a session that could not be loaded had been told, unless `texts` say it again. */
function recap(view: View, member: string, texts: string[]): string[] {
  const task = find(view, listed.taskOf(member))?.context.id;
  const hasAssignment = texts.some((text) => text.includes(`<assignment task="${task}"`));

  return [
    noteOf(view, 'brief', member) ?? '',
    task && !hasAssignment ? assignmentOf(view, task) : '',
    SESSION_LOST,
  ];
}

/** Few programs take a system prompt, so a session's first prompt opens with the teammates' one. */
export function openingText(
  view: View,
  { agent, session }: { agent: string; session: string | null },
  system: string,
  texts: string[],
): string {
  return sections(system, AS_A_PROGRAM, ...(session ? recap(view, agent, texts) : []), ...texts);
}
