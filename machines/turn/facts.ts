import { listed, RUNTIME, USER } from '../shared/addresses.ts';
import { envelope } from '../shared/envelope.ts';
import type { Letter } from '../shared/mail.ts';
import { traitsOf } from '../shared/prices.ts';
import { find, hasTag, settingsOf, the } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import type { IncomingMail, TurnContext, TurnFacts } from './types.ts';

/** One request carries this much mail. Longer letters are cut, and can be read in full by id. */
const MAIL_CHARACTERS = 60_000;
const MAIL_LETTERS = 500;

/** The longest that any letter may be, so that all fit and short ones stay whole. */
function fairShare(letters: readonly Letter[]): number {
  const lengths = letters.map(({ content }) => content.length).sort((a, b) => a - b);

  let left = MAIL_CHARACTERS;
  for (const [position, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - position));
    if (length > share) return share;
    left -= length;
  }
  return MAIL_CHARACTERS;
}

/** The mail that an agent's next request carries. */
export function mailFor(view: View, agent: string): IncomingMail[] {
  const letters = view.inbox(agent).letters.slice(0, MAIL_LETTERS);
  const share = fairShare(letters);

  return letters.map((letter) => ({
    letter,
    text: envelope(letter, share),
    isCut: letter.content.length > share,
    isTalk:
      letter.from !== USER &&
      letter.from !== RUNTIME &&
      (letter.type === 'message' || (letter.type === 'result' && !letter.task)),
  }));
}

function taskBudgetLeft(view: View, member: string): number | null {
  const { taskBudget } = settingsOf(view);
  if (taskBudget === null) return null;

  const task = find(view, listed.taskOf(member));
  return task && hasTag(task, 'leased') ? taskBudget - task.context.spent : null;
}

export function turnFacts(view: View, context: TurnContext, event: { type: string }): TurnFacts {
  const { prices, maxWaitMs } = settingsOf(view);

  return {
    mail: event.type === 'GRANTED' ? mailFor(view, context.agent) : [],
    traits: traitsOf(context.model, prices),
    maxWaitMs,
    heldMs: the(view, 'limiter').context.heldMs,
    taskBudgetLeft: taskBudgetLeft(view, context.member),
  };
}
