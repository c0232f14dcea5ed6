import { at, RUNTIME, USER } from '../shared/addresses.ts';
import { envelope } from '../shared/envelope.ts';
import type { Letter } from '../shared/mail.ts';
import type { Notes } from '../shared/notes.ts';
import { type Directive, keep, record, take } from '../shared/outbox.ts';
import { find, noteOf } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import type { IncomingMail } from './types.ts';

/** One request carries this much mail. Longer letters are cut, and can be read in full by id. */
const MAIL_CHARACTERS = 60_000;
const MAIL_LETTERS = 500;

/** Of the messages from other agents. All of the user's are remembered. */
const MESSAGES_REMEMBERED = 200;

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

/** Words between agents are news only from one who has got somewhere since it last read any. */
function isNews(view: View, { from, task, request }: Letter): boolean {
  if (from === USER || from === RUNTIME || task || request) return true;
  return (find(view, at.turn(from)) ?? find(view, at.agentTurn(from)))?.context.hasWorked ?? false;
}

/** The mail that an agent's next request carries. */
export function mailFor(view: View, agent: string): IncomingMail[] {
  const letters = view.inbox(agent).letters.slice(0, MAIL_LETTERS);
  const share = fairShare(letters);

  return letters.map((letter) => ({
    letter,
    text: envelope(letter, share),
    isCut: letter.content.length > share,
    isNews: isNews(view, letter),
  }));
}

/** Null for any agent but a teammate, since only those start afresh with no summary. */
export function heardBy(view: View, agent: string): Notes['heard'] | null {
  if (!find(view, at.teammate(agent))) return null;
  return noteOf(view, 'heard', agent) ?? { user: [], others: [] };
}

/** A message may hold for later tasks too. Other mail is about one task or one request. */
export function keepMessages(agent: string, mail: IncomingMail[], heard: Notes['heard']) {
  const letters = mail
    .map(({ letter }) => letter)
    .filter(({ type, from }) => from === USER || type === 'message' || type === 'broadcast');
  if (letters.length === 0) return [];

  const ids = (isUser: boolean) =>
    letters.filter(({ from }) => (from === USER) === isUser).map(({ id }) => id);
  const user = [...heard.user, ...ids(true)];
  const others = [...heard.others, ...ids(false)].slice(-MESSAGES_REMEMBERED);

  return [
    ...letters.map((letter) => keep('letter', letter, letter.id)),
    keep('heard', { user, others }, agent),
  ];
}

/** A letter leaves the inbox in the very record that puts it in the history. */
export function readMail(agent: string, mail: IncomingMail[]): Directive[] {
  return [
    ...take(
      agent,
      mail.map(({ letter }) => letter),
    ),
    ...mail.flatMap(({ letter, text, isCut }): Directive[] => [
      record({ agent }, { kind: 'mail', id: letter.id, text }),
      ...(isCut ? [keep('letter', letter, letter.id)] : []),
    ]),
  ];
}
