import {
  flakeWords,
  headline,
  listOf,
  type RunEvent,
  reviewLines,
  type Status,
} from '../../index.ts';
import { hostWords } from './hosts.ts';
import { questionText } from './question.ts';
import { type Colour, counted, indent, jsonText, paint, plain, print } from './text.ts';

const NAME_WIDTH = 8;

export interface Telling {
  text: string;
  colour?: Colour;
}

function firstLine(text: string): string {
  return headline(text.trim().split('\n', 1).join(''));
}

function decisionWords({ approval, kind, decision, by }: RunEvent<'approval_decided'>): string {
  const request = `the ${kind === 'permission' ? 'request' : kind} (${approval})`;
  if (decision === 'expired') return `${request} has expired`;

  const isGranted = decision === 'granted';
  const unasked = isGranted ? 'in advance' : 'since nobody could be asked';
  const how = by === 'runtime' ? unasked : `by ${by === 'user' ? 'you' : by}`;
  return `${request} was ${isGranted ? 'approved' : 'denied'} ${how}`;
}

/** A task that has used its tries fails with the last rejection, in which "you" is its teammate. */
export function failureWords(reason: string): string {
  return reason.startsWith('Not merged') ? `its teammate was told: ${reason}` : reason;
}

function checkTelling(event: RunEvent<'check_finished'>, isRetry: boolean): Telling {
  const { command, commit, passed, restored, failing, advice } = event;
  const parts = [
    `${headline(command, 60)} ${passed ? 'passed' : 'failed'} on ${commit.slice(0, 8)}`,
    restored && ` without the changes to ${listOf(restored, 3)}`,
    isRetry && ' (retry)',
    failing && `: ${headline(listOf(failing, 5), 400)}`,
    advice && `. ${advice}`,
  ];
  return { text: parts.filter(Boolean).join(''), colour: passed ? 'dim' : 'yellow' };
}

/** Puts a run's events into words, in their order. It skips those that a person would not want to read. */
export function createTeller(): (event: RunEvent) => Telling | undefined {
  const failedOnce = new Set<string>();

  return (event) => {
    if (event.type !== 'check_finished') return tell(event);

    const check = JSON.stringify([event.commit, event.command, event.restored]);
    const isRetry = failedOnce.delete(check);
    if (!isRetry && !event.passed) failedOnce.add(check);
    return checkTelling(event, isRetry);
  };
}

function tell(event: RunEvent): Telling | undefined {
  const { task } = event;

  // A team that the user named is approved as it is proposed, so nobody was asked.
  if (event.from === 'user' && event.type.startsWith('approval_')) return undefined;

  switch (event.type) {
    case 'run_started':
      return { text: `started ${event.branch} from ${event.base.slice(0, 8)}` };
    case 'run_resumed':
      return { text: `resumed ${event.branch}` };
    case 'run_paused':
      return { text: `paused (${event.reason})`, colour: 'yellow' };
    case 'run_finished':
      return {
        text: `finished: ${event.outcome}`,
        colour:
          event.outcome === 'done' ? 'green' : event.outcome === 'inherited' ? 'yellow' : 'red',
      };
    case 'waiting':
      return {
        text:
          event.ms > 0 ? `waits ${Math.ceil(event.ms / 1000)} s: ${event.reason}` : event.reason,
        colour: 'yellow',
      };

    case 'run_owned':
    case 'worker_assigned':
    case 'worker_lost':
      return { text: hostWords(event), colour: event.type === 'worker_lost' ? 'yellow' : 'dim' };

    case 'approval_requested':
      return { text: `asks (${event.approval}) for ${questionText(event)}`, colour: 'yellow' };
    case 'approval_decided':
      return { text: decisionWords(event) + (event.note ? `. ${event.note}` : '') };

    case 'teammate_spawned':
      return { text: `joined as ${event.role}` };
    case 'teammate_error':
      return { text: event.message, colour: 'red' };
    case 'teammate_shutdown':
      return { text: `shut down (${event.outcome})`, colour: 'dim' };
    case 'lead_replied':
      return { text: event.text };
    case 'mail_sent': {
      const isWritten = event.mail === 'message' || event.mail === 'broadcast';
      return isWritten ? { text: `to ${event.to}: ${event.summary}`, colour: 'cyan' } : undefined;
    }
    case 'dead_letter':
      return { text: `${event.to} will never read: ${event.summary}`, colour: 'yellow' };
    case 'compacted':
      return { text: 'compacted its conversation', colour: 'dim' };

    case 'tasks_created':
      return { text: `created ${counted(event.count, 'task')}` };
    case 'task_started':
      return { text: `started ${task}: ${headline(event.subject)}` };
    case 'task_progress':
      return { text: `${event.tool} ${event.summary}`, colour: 'dim' };
    case 'call_denied':
      return { text: `was denied ${event.tool} ${event.summary}`, colour: 'yellow' };
    case 'hook_reported':
      return { text: `hook ${headline(event.command, 60)}: ${event.message}`, colour: 'yellow' };
    case 'task_rejected':
      return { text: `got ${task} back, and was told: ${event.reason}`, colour: 'yellow' };
    case 'task_waiting':
      return { text: `${task} waits for ${event.behind}, which is ahead of it in ${event.file}` };
    case 'task_returned':
      return { text: `returned ${task} to the board` };
    case 'task_result':
      if (event.unchanged) return { text: `${task} needs no change: ${firstLine(event.result)}` };
      return event.unchecked
        ? { text: `completed ${task}, unchecked: ${firstLine(event.result)}`, colour: 'yellow' }
        : { text: `completed ${task}: ${firstLine(event.result)}`, colour: 'green' };
    case 'task_failed':
      return { text: `failed ${task}: ${failureWords(headline(event.reason))}`, colour: 'red' };
    case 'task_skipped':
      return { text: `skipped ${task}`, colour: 'yellow' };
    case 'task_cancelled':
      return { text: `cancelled ${task}` };
    case 'caught_up':
    case 'catch_up_failed':
    case 'undo_failed':
      return { text: event.message, colour: event.type === 'caught_up' ? undefined : 'yellow' };
    case 'task_undone':
      return { text: `undid ${task}`, colour: 'green' };
    case 'check_flaked':
      return { text: flakeWords(event), colour: 'yellow' };

    case 'review_started':
      return { text: 'started to review the result' };
    case 'review_finished': {
      const isClean = event.verdict === 'passed' && event.objections.length === 0;
      return {
        text: `review ${reviewLines(event).join('\n')}`,
        colour: isClean ? 'green' : event.verdict === 'failed' ? 'red' : 'yellow',
      };
    }

    default:
      return undefined;
  }
}

const FILE_TOOLS = new Set(['read_file', 'edit_file', 'write_file']);

/** Recognises a member's further calls of one tool on one file in a task, which tell a watcher nothing. */
export function repeatSpotter(): (event: RunEvent) => boolean {
  const seen = new Set<string>();

  return (event) => {
    if (event.type !== 'task_progress' || !FILE_TOOLS.has(event.tool)) return false;

    const call = JSON.stringify([event.from, event.task, event.tool, event.summary]);
    const isRepeat = seen.has(call);
    seen.add(call);
    return isRepeat;
  };
}

/** What is said when a minute has passed. */
export function heartbeat({ members, reviewer, activity }: Status): string {
  const doing = [...members, ...(reviewer ? [reviewer] : []), { name: 'runtime', activity }]
    .filter((one) => one.activity !== null)
    .map((one) => `${one.name}: ${one.activity}`);
  return plain(`Still running. ${doing.join('; ')}`.trimEnd());
}

function progressLine(event: RunEvent, telling: Telling): string {
  const time = new Date(event.time).toTimeString().slice(0, 8);
  // Later lines are indented, so that no text can pass for a line of the log.
  const text = indent(plain(telling.text), ' '.repeat(time.length + NAME_WIDTH + 2)).trimStart();
  const body = telling.colour ? paint(telling.colour, text) : text;

  return `${paint('dim', time)} ${paint('bold', plain(event.from).padEnd(NAME_WIDTH))} ${body}`;
}

/** Prints a run's events in their order, as JSON Lines or as lines of the log. */
export function eventPrinter(json: boolean | undefined, say = print): (event: RunEvent) => void {
  if (json) return (event) => say(jsonText(event));

  const tellNext = createTeller();
  return (event) => {
    const telling = tellNext(event);
    if (telling) say(progressLine(event, telling));
  };
}
