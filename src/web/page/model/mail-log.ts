import { DEAD_LETTERS, type JournalRecord, type Letter, type View } from '../../../views/index.ts';
import { hasGone } from './members.ts';

/** A letter at `position` among those that a record posted. Its text stays in the record. */
export interface LetterMark extends Pick<Letter, 'from' | 'to' | 'type'> {
  seq: number;
  position: number;
  /** When it left the inbox, and whether its reader was still there. */
  left?: { seq: number; isRead: boolean };
}

/** Every letter once, with what became of it. */
export class MailLog {
  readonly letters: LetterMark[] = [];
  readonly #unread = new Map<string, LetterMark>();

  /** `view` already has the record. */
  apply({ seq, posted = [], taken = [] }: JournalRecord, view: View): void {
    if (posted.length + taken.length === 0) return;

    const marks = posted.map(({ inbox, letter: { id, from, to, type } }, position) => {
      const mark: LetterMark = { seq, position, from, to, type };
      if (inbox === DEAD_LETTERS) mark.left = { seq, isRead: false };
      else this.#unread.set(id, mark);
      return mark;
    });

    const copies = new Set<LetterMark>();
    const dead = marks.filter(({ left }) => left);

    for (const id of taken.flatMap(({ ids }) => ids)) {
      const mark = this.#unread.get(id);
      this.#unread.delete(id);
      if (!mark) continue;

      mark.left = { seq, isRead: !hasGone(view, mark.to) };
      // A member that stops posts its unread messages again, as dead letters.
      const copy = dead.findIndex(
        ({ from, to, type }) => from === mark.from && to === mark.to && type === mark.type,
      );
      if (copy >= 0) copies.add(dead.splice(copy, 1)[0] as LetterMark);
    }

    for (const mark of marks) if (!copies.has(mark)) this.letters.push(mark);
  }
}

export function fateOf({ to, left }: LetterMark, { seq, world }: { seq: number; world: View }) {
  if (left && left.seq <= seq) return left.isRead ? 'read' : 'dead';
  return hasGone(world, to) ? 'dead' : 'queued';
}
