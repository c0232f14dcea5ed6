import type * as z from 'zod';

/** What a person fills in on the page, by its name in a request. */
const FIELDS: Record<string, string> = {
  text: 'The message',
  feedback: 'The feedback',
  budget: 'The budget',
  teamBudget: "The team's budget",
  maxTurns: 'The number of prompts',
  maxTokens: 'The number of tokens',
  minutes: 'The number of minutes',
};

/** Why a request was turned down, as a sentence for the person who made it. */
export function inPlainWords({ issues: [issue] }: z.ZodError): string {
  const field = FIELDS[String(issue?.path[0])];
  if (!issue || !field) return 'The server did not understand the request. Reload the page.';

  switch (issue.code) {
    case 'too_big': {
      const most = issue.maximum.toLocaleString('en');
      return issue.origin === 'string'
        ? `${field} is longer than ${most} characters. Shorten it, or put it in a file and name the file.`
        : `${field} can be at most ${most}.`;
    }
    case 'too_small':
      return `${field} must be above zero.`;
    case 'invalid_type':
      if (issue.expected === 'string') return `${field} is missing.`;
      return `${field} must be a ${issue.expected === 'int' ? 'whole ' : ''}number.`;
    default:
      return `${field} is blank. Write something first.`;
  }
}
