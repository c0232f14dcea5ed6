import {
  eventsOf,
  type JournalRecord,
  listOf,
  type RunEvent,
  readReply,
  textOf,
  withoutAttachments,
} from '../../index.ts';
import { createTeller } from '../output/progress.ts';
import { type Colour, paint } from '../output/text.ts';
import { cell, forThisView, hang, printable } from './lines.ts';
import { markdownRows } from './markdown.ts';

const NAME_WIDTH = 8;

/** A piece of the conversation. It is laid out only when it is printed, at the width of then. */
export type Passage =
  | { kind: 'user' | 'command'; text: string }
  | { kind: 'reply' | 'event'; from: string; text: string; colour?: Colour }
  | { kind: 'note'; text: string; colour?: Colour }
  /** Rows that are already safe and painted. */
  | { kind: 'block'; text: string };

/** The conversation, as a fold over commits, so that a resumed run reads like a live one. */
export class Transcript {
  /** Whether every tool call is told. The panel shows the current one anyway. */
  isDetailed = false;
  /** The output of each check that failed, by commit. */
  readonly failures = new Map<string, string>();
  /** The tasks that changed the branch, in that order. */
  readonly merged: string[] = [];

  /** The user's unread letters, and the teammates who have read one and not yet said anything. */
  readonly #unread = new Set<string>();
  readonly #addressed = new Set<string>();
  readonly #questions = new Map<string, RunEvent>();
  readonly #tell = createTeller();

  read(record: JournalRecord): Passage[] {
    return [
      ...this.#letters(record),
      ...this.#replies(record),
      ...eventsOf(record).flatMap((event) => this.#event(event)),
    ];
  }

  #letters({ posted = [] }: JournalRecord): Passage[] {
    const written = posted.filter(
      ({ letter }) => letter.from === 'user' && letter.type === 'message',
    );
    for (const { letter } of written) this.#unread.add(letter.id);

    return written.map(({ letter: { to, content } }) => ({
      kind: 'user',
      text: to === 'lead' ? content : `@${to} ${content}`,
    }));
  }

  /** All that the Lead says, and a teammate's first words after it has read the user's. */
  #replies({ taken = [], entries = [] }: JournalRecord): Passage[] {
    for (const { inbox, ids } of taken) {
      for (const id of ids) if (this.#unread.delete(id)) this.#addressed.add(inbox);
    }

    return entries.flatMap(({ agent, entry }): Passage[] => {
      if (entry.kind !== 'reply') return [];

      const text = textOf(readReply(entry.content));
      const isForTheUser = text && (this.#addressed.delete(agent) || agent === 'lead');
      return isForTheUser ? [{ kind: 'reply', from: agent, text }] : [];
    });
  }

  #event(event: RunEvent): Passage[] {
    switch (event.type) {
      case 'run_started':
        return [
          ...(event.goal ? [{ kind: 'user', text: event.goal } as const] : []),
          ...this.#told(event),
        ];
      case 'run_paused':
        if (event.reason === 'interrupted') return [];
        return [{ kind: 'note', text: `Paused. ${forThisView(event.message)}`, colour: 'yellow' }];

      // A prompt shows the question while it is open, so it joins the record with its answer.
      case 'approval_requested':
        this.#questions.set(event.approval, event);
        return [];
      case 'approval_decided': {
        const question = this.#questions.get(event.approval);
        this.#questions.delete(event.approval);
        return [...(question ? this.#told(question, 'dim') : []), ...this.#told(event)];
      }

      case 'check_finished':
        if (!event.passed) this.failures.set(event.commit, event.output);
        return this.#told(event);
      case 'task_result':
        if (event.commit && event.task) this.merged.push(event.task);
        return this.#told(event);
      case 'task_progress':
        return this.isDetailed ? this.#told(event) : [];
      case 'mail_sent':
        return event.from === 'user' ? [] : this.#told(event);
      case 'lead_replied':
      case 'run_resumed':
      case 'run_finished':
        return [];
      default:
        return this.#told(event);
    }
  }

  #told(event: RunEvent, colour?: Colour): Passage[] {
    const telling = this.#tell(event);
    if (!telling) return [];

    return [
      { kind: 'event', from: event.from, text: telling.text, colour: colour ?? telling.colour },
    ];
  }
}

export function speakerRow(name: string): string {
  return paint('bold', `${paint('cyan', '●')} ${printable(name)}`);
}

export function rowsOfPassage(passage: Passage, width: number): string[] {
  switch (passage.kind) {
    case 'user':
    case 'command': {
      const { text, paths } = withoutAttachments(passage.text);
      return [
        ...hang(paint('cyan', '› '), printable(text), width, 'bold'),
        ...(paths.length > 0
          ? hang('  ', printable(`Attached ${listOf(paths, 10)}`), width, 'dim')
          : []),
      ];
    }
    case 'reply':
      return [
        speakerRow(passage.from),
        ...markdownRows(passage.text, width - 2).map((row) => `  ${row}`),
      ];
    case 'event': {
      const name = cell(
        passage.from,
        Math.min(Math.max(NAME_WIDTH, passage.from.length), width / 3),
      );
      return hang(`${paint('dim', `· ${name}`)} `, printable(passage.text), width, passage.colour);
    }
    case 'note':
      return hang('  ', printable(passage.text), width, passage.colour);
    case 'block':
      return [passage.text];
  }
}
