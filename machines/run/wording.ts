import type { Question } from '../shared/events.ts';
import { headline, listOf } from '../shared/text.ts';
import type { RunFacts } from './types.ts';

export function needsDecision(request: string, question: Question | undefined): string {
  const what =
    question?.kind === 'permission' ? ` on running ${headline(question.operation, 300)}` : '';
  return `${request} needs your decision${what}. Run \`partitur approve ${request}\` or \`partitur deny ${request}\`, then \`partitur resume\`.`;
}

export const STALLED =
  'An agent was stopped in a loop, and nobody else can move. Tell the Lead what to do next.';

export function unfinishedReport({ loose, tip, isInherited }: RunFacts): string {
  const isShort = loose.tasks.length > 0 || !isInherited;
  const parts = [
    `Nobody can move, so the run is about to end${isShort ? ' short of its goal' : ''}.`,
  ];

  if (loose.tasks.length > 0) {
    parts.push(
      `Unfinished tasks: ${listOf(loose.tasks.map(({ id, state }) => `${id} (${state})`))}.`,
      'Retry a failed task with a better description, spawn a teammate who fits a pending one, or cancel what the goal does not need.',
    );
  }
  if (tip === 'red') {
    const verdict = isInherited
      ? 'The final check fails only in inherited tests, which failed before any work. Create a task for them only if the goal needs it.'
      : 'The final check failed. Create a task that fixes it.';
    parts.push(`${verdict}\n${loose.redOutput}`);
  }

  parts.push('If nothing more can be done, say so plainly to the user.');
  return parts.join('\n');
}

export function hostQuestion(host: string): string {
  return `the set-up with a connection to ${host}, which needs the rule Domain(${host})`;
}
