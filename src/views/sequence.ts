import { LEAD, RUNTIME, USER } from '../../machines/shared/addresses.ts';
import type { Question } from '../../machines/shared/events.ts';
import type { MailType } from '../../machines/shared/mail.ts';
import { headline } from '../../machines/shared/text.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { ENDS_A_LEASE, noticesOf, type PublicNotice } from './notices.ts';
import { plain } from './text.ts';

/** One arrow of a sequence diagram. With no `to`, it is a note on `from`. */
export interface Exchange {
  seq: number;
  from: string;
  to?: string;
  /** The type of a letter, or a word for what else was told. */
  kind: string;
  /** One line. */
  text: string;
  /** It went through an inbox. The rest are calls, their answers and the runtime's own words. */
  isMail: boolean;
  /** The task that it names, or else those that its two ends had in hand. */
  tasks: string[];
}

type Told = [from: string, to: string | undefined, kind: string, text: string];

/** These have an event of their own, which tells it better. */
const TOLD_OTHERWISE: MailType[] = ['plan_approval_response'];

function subjectOf(question: Question): string {
  if (question.kind === 'team') return question.members.map(({ name }) => name).join(', ');
  return question.kind === 'plan' ? question.plan : question.operation;
}

function toldBy(notice: PublicNotice): Told | undefined {
  const { from, task = '' } = notice;

  switch (notice.type) {
    case 'run_started':
      return [USER, LEAD, 'goal', notice.goal];
    case 'run_paused':
      return [RUNTIME, USER, 'paused', notice.message];
    case 'run_finished':
      return [RUNTIME, USER, 'finished', notice.outcome];
    case 'run_resumed':
      return [USER, RUNTIME, 'go on', ''];
    case 'caught_up':
      return [RUNTIME, USER, 'caught up', notice.message];
    case 'catch_up_failed':
      return [RUNTIME, USER, 'not caught up', notice.message];
    case 'task_undone':
      return [RUNTIME, USER, `undone ${task}`, ''];
    case 'undo_failed':
      return [RUNTIME, USER, `not undone ${task}`, notice.message];
    case 'review_finished':
      return [RUNTIME, undefined, `review ${notice.verdict}`, notice.report];
    case 'lead_replied':
      return [LEAD, USER, 'reply', notice.text];
    case 'mail_sent':
      if (TOLD_OTHERWISE.includes(notice.mail)) return undefined;
      return [from, notice.to, notice.mail, notice.summary];
    case 'dead_letter':
      return [notice.to, undefined, `never read, from ${from}`, notice.summary];
    case 'approval_requested':
      return [from, USER, `${notice.kind}?`, subjectOf(notice)];
    case 'approval_decided':
      return [notice.by, from, `${notice.kind} ${notice.decision}`, notice.note ?? ''];
    case 'tasks_created':
      return [from, RUNTIME, 'new tasks', String(notice.count)];
    case 'task_started':
      return [RUNTIME, from, `start ${task}`, notice.subject];
    case 'task_submitted':
      return [from, RUNTIME, `hand in ${task}`, ''];
    case 'task_rejected':
      return [RUNTIME, from, `rework ${task}`, notice.reason];
    case 'task_waiting':
      return [from, undefined, `${task} waits for ${notice.behind}`, notice.file];
    case 'task_result':
      return [RUNTIME, from, `${notice.unchanged ? 'unchanged' : 'completed'} ${task}`, ''];
    case 'task_failed':
      return [from, undefined, `failed ${task}`, notice.reason];
    case 'task_returned':
      return [from, RUNTIME, `give back ${task}`, ''];
    case 'task_skipped':
    case 'task_cancelled':
      return [from, undefined, `${notice.type.replace('task_', '')} ${task}`, ''];
    case 'teammate_shutdown':
      return [from, undefined, 'shut down', notice.outcome];
    default:
      return undefined;
  }
}

/** Who told whom what: a fold over a run's records, from its first. */
export class Sequence {
  readonly #inHand = new Map<string, string>();

  /** What this record adds. */
  apply(record: JournalRecord): Exchange[] {
    const { seq, posted = [] } = record;
    const exchanges: Exchange[] = [];

    // A letter's event does not name its task. The events come in the order of the letters.
    let next = 0;
    function letterFor({ from, to }: { from: string; to: string }) {
      for (let at = next; at < posted.length; at++) {
        const letter = posted[at]?.letter;
        if (letter?.from !== from || letter.to !== to) continue;

        next = at + 1;
        return letter;
      }
      return undefined;
    }

    for (const notice of noticesOf(record)) {
      const isMail = notice.type === 'mail_sent' || notice.type === 'dead_letter';
      const task = isMail ? letterFor(notice)?.task : notice.task;

      if (task && notice.type === 'task_started') this.#inHand.set(notice.from, task);
      if (ENDS_A_LEASE.has(notice.type) && this.#inHand.get(notice.from) === task) {
        this.#inHand.delete(notice.from);
      }

      const told = toldBy(notice);
      if (!told) continue;

      const [from, to, kind, text] = told;
      exchanges.push({
        seq,
        from,
        to: to === from ? undefined : to,
        kind,
        text: plain(headline(text)),
        isMail,
        tasks: task ? [task] : [from, to ?? from].flatMap((name) => this.#inHand.get(name) ?? []),
      });
    }
    return exchanges;
  }
}

/** The user, the Lead and the runtime stand on the left, and teammates in the order that they come. */
export const FIRST_PARTICIPANTS: readonly string[] = [USER, LEAD, RUNTIME];

export function labelOf({ kind, text }: Exchange): string {
  return text ? `${kind}: ${text}` : kind;
}
