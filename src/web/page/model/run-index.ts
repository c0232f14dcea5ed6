import {
  type Address,
  at,
  chartOf,
  find,
  headline,
  type JournalRecord,
  LEAD,
  pathOf,
  runIs,
  stateOf,
  the,
  USER,
  type View,
} from '../../../views/index.ts';
import { CATCHING_UP, Merges, undoing } from '../../merges.ts';
import { MailLog } from './mail-log.ts';
import { Lists } from './sorted.ts';

/** One change of an actor's state. Its first has no event if it was born in that state. */
export interface Step {
  seq: number;
  event: string | null;
  path: string;
}

/** From this record on, until the next change. Null is nothing. */
export interface Change<Value> {
  seq: number;
  value: Value | null;
}

/** The item at `position` in one of a record's lists. Its text stays in the record. */
export interface Mark {
  seq: number;
  position: number;
}

export interface CheckMark extends Mark {
  passed: boolean;
  commit: string;
  /** The tasks, catch-up or undo that was on trial. None for a check of the branch as it stood. */
  tasks: string[];
  /** Of the base as it was then, since a catch-up moves it. */
  isOfTheBase: boolean;
}

/** What one of the user's deny rules or hooks had to say. */
export interface Remark {
  seq: number;
  kind: 'refusal' | 'report';
  text: string;
}

/** The run stood still after this record. */
export interface Halt {
  seq: number;
  cause: 'crash' | 'pause';
}

export const ACTIVITIES = ['model', 'tool', 'git', 'waiting'] as const;
export type Activity = (typeof ACTIVITIES)[number];

const TURN_ACTIVITIES: Record<string, Activity> = {
  calling: 'model',
  acting: 'tool',
  queued: 'waiting',
  backing_off: 'waiting',
};

type QueueState = ReturnType<typeof stateOf<ReturnType<typeof the<'merge-queue'>>['value']>>;

/** The type asks for each state that the chart gains. */
const QUEUE_ACTIVITIES: Record<QueueState, Activity | null> = {
  idle: null,
  checking_tip: 'tool',
  confirming_tip: 'tool',
  rechecking: 'tool',
  judging: 'tool',
  checking: 'tool',
  confirming: 'tool',
  merging: 'git',
  catching_up: 'git',
  undoing: 'git',
  landing: 'git',
};

/** Where things are in a run's past, so that no view has to search the records. */
export class RunIndex {
  /** The running time of each record. */
  readonly clocks: number[] = [];
  readonly steps = new Lists<Step>();
  readonly entries = new Lists<Mark>();
  readonly #mailLog = new MailLog();
  readonly mail = this.#mailLog.letters;
  /** The user's letters to the Lead, among those that a record posted. */
  readonly requests: Mark[] = [];
  readonly checks: CheckMark[] = [];
  readonly halts: Halt[] = [];
  readonly remarks: Remark[] = [];
  readonly undone = new Set<string>();
  /** By task, who took it at each attempt. */
  readonly attempts = new Lists<{ seq: number; member: string }>();
  readonly merges = new Merges();

  /** By member, and for the merge queue. */
  readonly activities = new Lists<Change<Activity>>();
  readonly assignments = new Lists<Change<string>>();
  /** The calls and requests of each member, under `member chart`. */
  readonly ownActors = new Lists<Change<Address>>();

  /** As of the record before. */
  #onTrial: string[] = [];
  #wasGoing = false;

  /** `view` already has the record. */
  apply(record: JournalRecord, view: View): void {
    const { seq } = record;
    this.clocks.push(record.clock);
    this.merges.apply(record, view);
    this.#noteSteps(record);
    this.#noteWork(record, view);

    record.entries?.forEach(({ agent }, position) => {
      this.entries.add(agent, { seq, position });
    });
    record.posted?.forEach(({ inbox, letter: { from, type } }, position) => {
      if (inbox === LEAD && from === USER && type === 'message')
        this.requests.push({ seq, position });
    });
    this.#mailLog.apply(record, view);
    this.#noteEvents(record, view);

    if (record.actors?.[at.run]) this.#wasGoing = !runIs(view, 'paused', 'finished');
    if (record.actors?.[at.mergeQueue]) this.#onTrial = onTrialIn(view);
  }

  #noteEvents({ seq, live, notices = [] }: JournalRecord, view: View): void {
    // Whoever takes a dead run over finds it going, and resumes it or marks it as paused.
    const isTakenOver = notices.some(
      ({ type }) => type === 'run_resumed' || (type === 'run_paused' && !live),
    );
    if (isTakenOver && this.#wasGoing) this.halts.push({ seq: seq - 1, cause: 'crash' });

    notices.forEach((notice, position) => {
      if (notice.type === 'check_finished') {
        const { passed, commit } = notice;
        const isOfTheBase = commit === the(view, 'run').context.base;
        this.checks.push({ seq, position, passed, commit, tasks: this.#onTrial, isOfTheBase });
      } else if (notice.type === 'task_started' && notice.task) {
        this.attempts.add(notice.task, { seq, member: notice.from });
      } else if (notice.type === 'run_paused' && live) {
        this.halts.push({ seq, cause: 'pause' });
      } else if (notice.type === 'task_undone' && notice.task) {
        this.undone.add(notice.task);
      } else if (notice.type === 'call_denied') {
        this.remarks.push({ seq, kind: 'refusal', text: `${notice.tool} ${notice.summary}` });
      } else if (notice.type === 'hook_reported') {
        this.remarks.push({
          seq,
          kind: 'report',
          text: `${notice.hook}: ${headline(notice.message, 300)}`,
        });
      }
    });
  }

  #noteSteps({ seq, moves = [], actors = {} }: JournalRecord): void {
    for (const [address, event, path] of moves) this.steps.add(address, { seq, event, path });

    for (const [address, record] of Object.entries(actors)) {
      if (!record) continue;

      const path = pathOf(record.value);
      if (this.steps.of(address).at(-1)?.path !== path) {
        this.steps.add(address, { seq, event: null, path });
      }
    }
  }

  #noteWork({ seq, actors = {} }: JournalRecord, view: View): void {
    for (const [address, record] of Object.entries(actors)) {
      if (address === at.mergeQueue && record) {
        const state = stateOf(the(view, 'merge-queue'));
        change(this.activities, address, seq, QUEUE_ACTIVITIES[state] ?? null);
      }

      const member = memberOf(view, address);
      if (!member) continue;

      const task = find(view, at.teammate(member))?.context.task ?? null;
      change(this.assignments, member, seq, task);
      change(this.activities, member, seq, activityOf(view, member, task));

      const chart = chartOf(address);
      if (['agent-turn', 'call', 'approval', 'shutdown'].includes(chart)) {
        change(this.ownActors, `${member} ${chart}`, seq, address);
      }
    }
  }
}

function onTrialIn(view: View): string[] {
  const { request, batch } = the(view, 'merge-queue').context;
  if (!request) return batch.map(({ task }) => task);
  return [request.kind === 'undo' ? undoing(request.task) : CATCHING_UP];
}

function change<Value>(lists: Lists<Change<Value>>, key: string, seq: number, value: Value | null) {
  if ((lists.of(key).at(-1)?.value ?? null) !== value) lists.add(key, { seq, value });
}

/** The member that an actor is, or works for. */
export function memberOf(view: View, address: Address): string | null | undefined {
  switch (chartOf(address)) {
    case 'lead':
      return address;
    case 'teammate':
      return find<'teammate'>(view, address)?.context.name;
    case 'turn':
    case 'agent-turn':
    case 'call':
    case 'metered-call':
      return find<'turn' | 'call'>(view, address)?.context.member;
    case 'task':
    case 'plan-gate':
      return find<'task' | 'plan-gate'>(view, address)?.context.owner;
    case 'approval':
      return find<'approval'>(view, address)?.context.caller.agent;
    case 'shutdown':
      return find<'shutdown'>(view, address)?.context.teammate;
    default:
      return undefined;
  }
}

function activityOf(view: View, member: string, taskId: string | null): Activity | null {
  const task = taskId === null ? undefined : find(view, at.task(taskId));
  if (task?.context.behind) return 'waiting';
  if (task && pathOf(task.value) !== 'in_progress.working') return 'git';

  const turn = view.actor(at.turn(member));
  if (!turn) return agentActivityOf(view, member);
  if (pathOf(turn.value) === 'acting.waiting') return 'waiting';
  return TURN_ACTIVITIES[stateOf(turn)] ?? null;
}

function agentActivityOf(view: View, member: string): Activity | null {
  const turn = find(view, at.agentTurn(member));
  if (!turn || stateOf(turn) === 'resting') return null;
  if (stateOf(turn) !== 'prompting') return 'waiting';

  return turn.context.prompt.running.length > 0 ? 'tool' : 'model';
}
