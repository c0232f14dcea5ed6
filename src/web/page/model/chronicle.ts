import {
  type Address,
  at,
  chartOf,
  find,
  type JournalRecord,
  type Letter,
  pathOf,
  stateOf,
  type View,
} from '../../../views/index.ts';
import { Merges } from '../../merges.ts';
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

export const ACTIVITIES = ['model', 'tool', 'git', 'waiting'] as const;
export type Activity = (typeof ACTIVITIES)[number];

const TURN_ACTIVITIES: Record<string, Activity> = {
  calling: 'model',
  acting: 'tool',
  queued: 'waiting',
  backing_off: 'waiting',
};

const QUEUE_ACTIVITIES: Record<string, Activity> = {
  checking_tip: 'tool',
  judging: 'tool',
  checking: 'tool',
  merging: 'git',
  landing: 'git',
};

/** Where things are in a run's past, so that no view has to search the records. */
export class Chronicle {
  /** The running time of each record. */
  readonly clocks: number[] = [];
  readonly steps = new Lists<Step>();
  readonly entries = new Lists<Mark>();
  readonly mail: (Mark & Pick<Letter, 'from' | 'to' | 'type'>)[] = [];
  readonly checks: (Mark & { passed: boolean })[] = [];
  readonly merges = new Merges();

  /** By member, and for the merge queue. */
  readonly activities = new Lists<Change<Activity>>();
  readonly assignments = new Lists<Change<string>>();
  /** The calls and requests of each member, under `member chart`. */
  readonly offspring = new Lists<Change<Address>>();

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
    record.posted?.forEach(({ letter: { from, to, type } }, position) => {
      this.mail.push({ seq, position, from, to, type });
    });
    record.notices?.forEach((notice, position) => {
      if (notice.type !== 'check_finished') return;
      this.checks.push({ seq, position, passed: notice.passed });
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
        change(this.activities, address, seq, QUEUE_ACTIVITIES[stateOf(record)] ?? null);
      }

      const member = memberOf(view, address);
      if (!member) continue;

      const task = find(view, at.teammate(member))?.context.task ?? null;
      change(this.assignments, member, seq, task);
      change(this.activities, member, seq, activityOf(view, member, task));

      const chart = chartOf(address);
      if (['call', 'approval', 'shutdown'].includes(chart)) {
        change(this.offspring, `${member} ${chart}`, seq, address);
      }
    }
  }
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
    case 'call':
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
  const task = taskId === null ? undefined : view.actor(at.task(taskId));
  if (task && pathOf(task.value) !== 'in_progress.working') return 'git';

  const turn = view.actor(at.turn(member));
  if (!turn) return null;
  if (pathOf(turn.value) === 'acting.waiting') return 'waiting';
  return TURN_ACTIVITIES[stateOf(turn)] ?? null;
}
