import { at, USER } from '../shared/addresses.ts';
import { envelope, inert } from '../shared/envelope.ts';
import type { Letter } from '../shared/mail.ts';
import { find, noteOf } from '../shared/select.ts';
import { headline } from '../shared/text.ts';
import { stateOf, type View } from '../shared/view.ts';

/** What stands in for a teammate's history. It comes from stored state, so it costs no call. */

const RESULT_CHARACTERS = 300;
const USER_CHARACTERS = 48_000;
const OTHERS_CHARACTERS = 12_000;

function lineOn(view: View, id: string, member: string): string {
  const task = find(view, at.task(id));
  const isItsOwn = task && stateOf(task) === 'completed' && task.context.owner === member;
  const outcome = isItsOwn ? `completed. ${noteOf(view, 'result', id)}` : 'not completed by you.';

  const subject = headline(noteOf(view, 'task', id)?.subject ?? '');
  return `${id} (${subject}): ${headline(outcome, RESULT_CHARACTERS)}`;
}

/** The letters that fit whole, latest first. */
function fitting(letters: Letter[], characters: number): Letter[] {
  let left = characters;

  return letters.toReversed().filter((letter) => {
    const { length } = envelope(letter);
    if (length <= left) left -= length;
    else return false;
    return true;
  });
}

function earlierMail(view: View, member: string): string[] {
  const { user = [], others = [] } = noteOf(view, 'heard', member) ?? {};
  const letters = [...user, ...others]
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .flatMap((id) => noteOf(view, 'letter', id) ?? []);

  const from = (isUser: boolean) => letters.filter((letter) => (letter.from === USER) === isUser);
  const whole = new Set([
    ...fitting(from(true), USER_CHARACTERS),
    ...fitting(from(false), OTHERS_CHARACTERS),
  ]);
  const shown = letters.filter((letter) => whole.has(letter)).map((letter) => envelope(letter));
  const rest = letters.filter((letter) => !whole.has(letter)).map((l) => `${l.id} from ${l.from}`);

  return [
    ...(shown.length > 0
      ? ['Mail that you have read before. Do not answer it again, but keep to it:', ...shown]
      : []),
    ...(rest.length > 0 ? [`read_mail has other mail that you read: ${rest.join(', ')}.`] : []),
  ];
}

export function recapOf(view: View, name: string, tasks: string[]): string {
  const lines = tasks.map((id) => lineOn(view, id, name));

  return [
    `Your conversation starts afresh here, so read again any code that you need. Your last tasks, which get_task has in full:\n${inert(lines.join('\n'))}`,
    ...earlierMail(view, name),
  ].join('\n\n');
}
