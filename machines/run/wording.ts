import type { Question } from '../shared/events.ts';
import type { Settings } from '../shared/settings.ts';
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

  parts.push(
    'If nothing more can be done, give up. Say plainly why, even if you have said it before: your last words are the report.',
  );
  return parts.join('\n');
}

export function hostQuestion(host: string): string {
  return `the set-up with a connection to ${host}, which needs the rule Domain(${host})`;
}

export function reopened(teammates: string[], { team, budget, check }: Settings): string {
  const room = Math.max(0, team - teammates.length);

  return [
    'The run had ended, and the user has reopened it. The board and the branch are as you left them.',
    teammates.length > 0 &&
      `All teammates were shut down, and their names are taken: ${listOf(teammates)}. For more work, propose new ones.`,
    room > 0
      ? `The user has approved ${room} more in advance.`
      : 'The user decides on each team proposal.',
    `The budget for the whole run is $${budget}.`,
    check && `The check is \`${check}\`.`,
    'When you are done, sum up the whole run for the user, the earlier work included.',
  ]
    .filter(Boolean)
    .join(' ');
}
