import { NO_USAGE, type Usage } from '../../machines/shared/model.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { HostTally } from './hosts.ts';
import { ENDS_A_LEASE, noticesOf } from './notices.ts';

export interface Spend {
  calls: number;
  /** Null once a call had no known price. */
  usd: number | null;
}

export interface MemberTally extends Spend {
  lastActive: number;
  task: string | null;
  wait: { reason: string; until: number } | null;
}

/** What people want to know of a run's past and no chart needs: a fold over its notices. */
export class Tally {
  startedAt = 0;
  updatedAt = 0;
  usage: Usage = { ...NO_USAGE };

  /** What would help the base to pass, until a check does. */
  advice: string | null = null;

  readonly unchecked = new Set<string>();
  readonly flakes: { commit: string; command: string }[] = [];
  readonly members = new Map<string, MemberTally>();
  /** A task's spend is replaced and never changed, so clones share it. */
  readonly tasks = new Map<string, Readonly<Spend>>();
  readonly hosts = new HostTally();

  apply(record: JournalRecord): void {
    const { time } = record;
    this.startedAt ||= time;
    this.updatedAt = time;

    for (const notice of noticesOf(record)) {
      const member = this.members.get(notice.from) ?? newMember();
      this.members.set(notice.from, member);
      member.lastActive = time;

      this.hosts.apply(notice, time);
      if (ENDS_A_LEASE.has(notice.type)) this.hosts.endLease(notice.task ?? '');

      if (notice.type === 'task_result' && notice.unchecked) this.unchecked.add(notice.task ?? '');
      if (notice.type === 'task_undone') this.unchecked.delete(notice.task ?? '');

      if (notice.type === 'task_started') {
        member.task = notice.task ?? null;
      } else if (notice.type === 'check_finished') {
        this.advice = notice.passed ? null : (notice.advice ?? this.advice);
      } else if (notice.type === 'check_flaked') {
        this.flakes.push({ commit: notice.commit, command: notice.command });
      } else if (notice.type === 'waiting' && notice.ms > 0) {
        member.wait = { reason: notice.reason, until: time + notice.ms };
      } else if (notice.type === 'model_call') {
        this.#count(member, notice.usage, notice.cost_usd);
      } else if (ENDS_A_LEASE.has(notice.type) && notice.task === member.task) {
        member.task = null;
      }
    }
  }

  clone(): Tally {
    const { hosts, tasks, ...data } = this;
    const copies = { hosts: hosts.clone(), tasks: new Map(tasks) };
    return Object.assign(new Tally(), structuredClone(data), copies);
  }

  #count(member: MemberTally, usage: Usage, usd: number | null): void {
    const cacheWrite1h = (this.usage.cacheWrite1h ?? 0) + (usage.cacheWrite1h ?? 0);
    this.usage = {
      ...(cacheWrite1h > 0 && { cacheWrite1h }),
      input: this.usage.input + usage.input,
      cacheWrite: this.usage.cacheWrite + usage.cacheWrite,
      cacheRead: this.usage.cacheRead + usage.cacheRead,
      output: this.usage.output + usage.output,
    };

    member.wait = null;
    Object.assign(member, withCall(usd, member));
    if (member.task !== null)
      this.tasks.set(member.task, withCall(usd, this.tasks.get(member.task)));
  }
}

function newMember(): MemberTally {
  return { calls: 0, usd: 0, lastActive: 0, task: null, wait: null };
}

function withCall(cost: number | null, { calls, usd }: Spend = { calls: 0, usd: 0 }): Spend {
  return { calls: calls + 1, usd: usd === null || cost === null ? null : usd + cost };
}
