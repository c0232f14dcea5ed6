import { type Question, revealed } from '../../index.ts';
import { money } from './text.ts';

function memberLine(member: Extract<Question, { kind: 'team' }>['members'][number]): string {
  const traits = [
    member.role,
    member.model,
    member.readOnly && 'read-only',
    member.requirePlan && 'plans first',
  ];
  return `${member.name} (${traits.filter(Boolean).join(', ')})`;
}

/** Exactly what is being asked, in full, with what would be invisible spelled out. */
export function questionText(question: Question): string {
  return revealed(wordsOf(question));
}

function wordsOf(question: Question): string {
  switch (question.kind) {
    case 'plan':
      return `approval of a plan:\n${question.plan}`;
    case 'permission':
      return `permission to run ${question.operation}`;
    case 'team': {
      const { members, rationale, setup, check, budget_usd: budget } = question;
      const lines = [
        `a team: ${members.map(memberLine).join(', ')}`,
        rationale,
        setup && `Set-up, with the open network on your commit if you yourself approve: ${setup}`,
        check && `Check: ${check}`,
        budget !== null && `Budget: ${money(budget)}`,
      ];
      return lines.filter(Boolean).join('\n');
    }
  }
}
