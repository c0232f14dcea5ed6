import type { Inbox, Letter } from '../../machines/vocabulary/mail.ts';

export const EMPTY_INBOX: Inbox = { letters: [], now: 0, later: 0 };

export function withLetter(inbox: Inbox, letter: Letter): Inbox {
  return {
    letters: inbox.letters.concat(letter),
    now: inbox.now + Number(letter.urgency === 'now'),
    later: inbox.later + Number(letter.urgency === 'later'),
  };
}

export function withoutLetters(inbox: Inbox, ids: string[]): Inbox {
  const taken = new Set(ids);
  const letters = inbox.letters.filter(({ id }) => !taken.has(id));

  return {
    letters,
    now: letters.filter(({ urgency }) => urgency === 'now').length,
    later: letters.filter(({ urgency }) => urgency === 'later').length,
  };
}
