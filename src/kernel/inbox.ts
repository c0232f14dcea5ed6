import type { Inbox, Letter } from '../../machines/shared/mail.ts';

export const EMPTY_INBOX: Inbox = { letters: [], now: 0, later: 0 };

/** An inbox with one more letter. The list is made only if read, so a pile costs no more than its size. */
class Pile implements Inbox {
  readonly now: number;
  readonly later: number;

  readonly #top: Letter;
  #below: Inbox;
  #letters: readonly Letter[] | undefined;

  constructor(below: Inbox, top: Letter) {
    this.now = below.now + Number(top.urgency === 'now');
    this.later = below.later + Number(top.urgency === 'later');
    this.#below = below;
    this.#top = top;
  }

  get letters(): readonly Letter[] {
    if (this.#letters) return this.#letters;

    const newestFirst = [this.#top];
    let rest = this.#below;
    for (; rest instanceof Pile && !rest.#letters; rest = rest.#below) newestFirst.push(rest.#top);

    this.#letters = rest.letters.concat(newestFirst.reverse());
    this.#below = EMPTY_INBOX;
    return this.#letters;
  }
}

export function withLetter(inbox: Inbox, letter: Letter): Inbox {
  return new Pile(inbox, letter);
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
