import type { PublicNotice } from './notices.ts';

export interface HostsStatus {
  /** Each user and host that has owned the run, in the order of their first turn. */
  owners: string[];
  /** The worker behind each open lease. The checks' has no task. */
  leases: { task: string | null; worker: string; lost: boolean }[];
  lost_workers: { worker: string; reason: string; time: string }[];
}

/** Which machines a cluster's run is on: a fold over its notices. */
export class HostTally {
  readonly #owners = new Set<string>();
  readonly #leases = new Map<string | null, { worker: string; lost: boolean }>();
  readonly #losses: HostsStatus['lost_workers'] = [];

  apply(notice: PublicNotice, time: number): void {
    if (notice.type === 'run_owned') {
      this.#owners.add(notice.owner);
    } else if (notice.type === 'worker_assigned') {
      this.#leases.set(notice.task ?? null, { worker: notice.worker, lost: false });
    } else if (notice.type === 'worker_lost') {
      const { worker, reason } = notice;
      for (const lease of this.#leases.values()) lease.lost ||= lease.worker === worker;
      this.#losses.push({ worker, reason, time: new Date(time).toISOString() });
    } else if (notice.type === 'run_finished') {
      this.#leases.clear();
    }
  }

  clone(): HostTally {
    const copy = new HostTally();
    for (const owner of this.#owners) copy.#owners.add(owner);
    for (const [task, lease] of this.#leases) copy.#leases.set(task, { ...lease });
    copy.#losses.push(...this.#losses);
    return copy;
  }

  endLease(task: string): void {
    this.#leases.delete(task);
  }

  /** Null for a run on one machine. */
  get status(): HostsStatus | null {
    if (this.#owners.size === 0) return null;

    return {
      owners: [...this.#owners],
      leases: [...this.#leases].map(([task, lease]) => ({ task, ...lease })),
      lost_workers: [...this.#losses],
    };
  }
}
