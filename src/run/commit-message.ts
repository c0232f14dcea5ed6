import { noteOf } from '../../machines/shared/select.ts';
import { headline } from '../../machines/shared/text.ts';
import type { View } from '../../machines/shared/view.ts';

/** Says whose a commit's changes are, for protected tests and for undoing. */
export const trailerOf = (task: string) => `Partitur-Task: ${task}`;

/** Lines that would pass for that trailer, or make git stop reading before it. */
const MISLEADING = /^(partitur-task[ \t]*:.*|. -+ >8 -+)$\n?/gim;

const ENDS_IN_TRAILERS = /\n\n([\w-]+: .+\n)+$/;

/** What the author wrote for git, or else the task's subject. A result is for the team alone. */
export function commitMessage(view: View, task: string): string {
  const written = (noteOf(view, 'commitMessage', task) ?? '')
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|\uFEFF/gu, '')
    .replace(MISLEADING, '')
    .trim();
  const text = `${written || headline(noteOf(view, 'task', task)?.subject ?? task, 100)}\n`;

  return `${text}${ENDS_IN_TRAILERS.test(text) ? '' : '\n'}${trailerOf(task)}`;
}
