import { type Address, at, RUNTIME } from './addresses.ts';
import { DEAD_LETTERS, type Draft, type Urgency } from './mail.ts';
import { type Directive, publish, send } from './outbox.ts';
import type { Signal } from './signals.ts';
import { headline } from './text.ts';

/** Puts a letter in a member's inbox, and tells the member and its turn of urgent ones. */
export function putInInbox(
  to: string,
  turn: Address,
  { draft, interrupt }: Signal<'MAIL'>,
  urgency: Urgency,
) {
  const { from, type, content } = draft;
  const directives: Directive[] = [
    { type: 'post', inbox: to, letter: { ...draft, to, urgency } },
    publish({ type: 'mail_sent', from, to, mail: type, summary: headline(content) }),
  ];

  if (urgency === 'now') {
    directives.push(
      send(turn, { type: interrupt ? 'INTERRUPT' : 'MAIL_WAITING' }),
      send(at.member(to), { type: 'MAIL_WAITING' }),
    );
  }
  return directives;
}

/** Keeps what somebody wrote to a member who will never read it. Protocol notices just lapse. */
export function keepAsDeadLetter(to: string, drafts: readonly Draft[]): Directive[] {
  return drafts
    .filter(({ type, from }) => from !== RUNTIME && (type === 'message' || type === 'broadcast'))
    .flatMap((draft): Directive[] => [
      { type: 'post', inbox: DEAD_LETTERS, letter: { ...draft, to, urgency: 'never' } },
      publish({ type: 'dead_letter', from: draft.from, to, summary: headline(draft.content) }),
    ]);
}
