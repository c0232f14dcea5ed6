import { inert } from '../shared/envelope.ts';
import { STOP_AT } from '../turn/progress.ts';
import type { AgentTurnContext, TeamRequest } from './types.ts';

export function deferred({ name }: TeamRequest): string {
  return `Noted. Your ${name} is carried out once your turn ends, so end it now, with no other call and no summary. Of several such calls, only the last is carried out. A later message gives the result.`;
}

export function resultOf({ name }: TeamRequest, text: string): string {
  return `The result of your ${name}:\n${text}`;
}

export function refused(reason: string): string {
  return `A permission that you asked for in your last turn was refused:\n${reason}`;
}

export const GO_ON = 'Your last turn was cut short by the runtime, not by the user. Go on.';

export const OUTCOME_UNKNOWN = 'It was cut short. Its outcome is unknown.';

/** A program's own session may show a call that was under way as failed, or not at all. */
export function cutShort({ prompt, deferred }: AgentTurnContext): string {
  const calls = prompt.running.map(({ tool, summary }) => inert(`- ${tool} ${summary}`.trim()));

  return [
    GO_ON,
    calls.length > 0 &&
      `These calls were under way. Their outcome is unknown, so look before you repeat one:\n${calls.join('\n')}`,
    deferred && `Your ${deferred.name} was not carried out. Call it again if it still holds.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export const LOOPED = `It was stopped in a loop: ${STOP_AT} calls in a row were the same, and brought nothing new.`;

export function brokeDown(error: string): string {
  return `Its program broke down, and is started again. ${error}`;
}

export function cannotStart({ model }: AgentTurnContext, error: string): string {
  return `${model} could not take its prompt: ${error}\nThe sandbox shows it only the worktree, what is installed on the PATH and the files on its command line.\n\`partitur doctor\` checks the program. Then run \`partitur resume\`.`;
}

export function outOfTurns({ member, prompts }: AgentTurnContext): string {
  return `${member} has had its ${prompts} prompts. Raise the cap with \`partitur resume --max-turns N\`.`;
}
