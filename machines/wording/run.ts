import type { NextCall } from '../facts/limiter.ts';
import type { RunFacts } from '../facts/run.ts';
import type { Question } from '../vocabulary/events.ts';
import { clip, headline, listOf } from '../vocabulary/text.ts';
import type { CheckReport } from '../vocabulary/work.ts';

export function opening(goal: string): string {
  return `The user's goal:\n\n${goal}`;
}

export function needsDecision(request: string, question: Question | undefined): string {
  const what =
    question?.kind === 'permission' ? ` on running ${headline(question.operation, 300)}` : '';
  return `${request} needs your decision${what}. Run \`partitur approve ${request}\` or \`partitur deny ${request}\`, then \`partitur resume\`.`;
}

export function baseChecked({ command, passed, output, advice }: CheckReport): string {
  if (passed)
    return `\`${command}\` passes on the branch as it stands, so every merge must pass it.`;

  const told = advice ? ` The user was told: ${advice}` : '';
  return `\`${command}\` already fails on the branch as it stands. Until a task mends that, merges are held only to each task's own check, and the run cannot end as done.${told}\n${clip(output, 4_000)}`;
}

export const STALLED =
  'The agents have traded fifty messages with no change on the board. Tell the Lead what to do next.';

export const OUT_OF_TIME =
  'The run has used its time. Go on with `partitur resume --timeout DURATION`, counting the time already used.';

export function capReached(cap: 'budget' | 'team_budget' | 'tokens', next: NextCall): string {
  const { caps, worstCase } = next;
  const cost = `The next model call could cost $${worstCase.usd.toFixed(2)}`;

  if (cap === 'budget') {
    return `${cost}, which would pass the budget of $${caps.budget.toFixed(2)}. Raise it with \`partitur resume --budget USD\`.`;
  }
  if (cap === 'team_budget') {
    return `${cost}, which would pass its team's budget of $${caps.teamBudget?.toFixed(2)}. Raise it with \`partitur resume --team-budget USD\`.`;
  }
  return `The next model call could pass the cap of ${caps.tokens} tokens. Raise it with \`partitur resume --max-tokens N\`.`;
}

export function unfinishedReport({ loose, tip }: RunFacts): string {
  const parts = ['Nobody can move, so the run is about to end short of its goal.'];

  if (loose.tasks.length > 0) {
    parts.push(
      `Unfinished tasks: ${listOf(loose.tasks.map(({ id, state }) => `${id} (${state})`))}.`,
      'Retry a failed task with a better description, spawn a teammate who fits a pending one, or cancel what the goal does not need.',
    );
  }
  if (tip === 'red') {
    parts.push(`The final check failed. Create a task that fixes it.\n${loose.redOutput}`);
  }

  parts.push('If nothing more can be done, say so plainly to the user.');
  return parts.join('\n');
}
