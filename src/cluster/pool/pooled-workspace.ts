import { randomUUID } from 'node:crypto';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import type { Notice } from '../../../machines/shared/events.ts';
import { leaseRef } from '../../workspace/git/refs.ts';
import { changedFiles, requireCommit } from '../../workspace/git/repository.ts';
import { CHECK_SLOT } from '../../workspace/layout.ts';
import { atMost } from '../../workspace/shell/shell-process.ts';
import type {
  CheckOptions,
  Lease,
  Place,
  Setup,
  Submission,
  Workspace,
  WorkspaceCall,
} from '../../workspace/workspace.ts';
import type { Term } from '../git/fence.ts';
import type { Remote } from '../git/remote.ts';
import type { Pool } from './pool.ts';
import { RemoteSlot, type RemoteSlotOptions } from './remote-slot.ts';
import { SlotOrder } from './slot-order.ts';
import { callTool } from './tool-call.ts';
import { JOB_FORMAT, type RunSpec } from './work-requests.ts';
import { slotFence } from './worker-lease.ts';
import { WorkerReport } from './worker-report.ts';

/** A worker that is alive ends its processes well within this. */
const LEAVE_MS = 3_000;

const HAS_SECRET =
  "Not run: the call has one of the user's secret values in it, and those stay on their own machine. Read the value from its file or variable instead.";

export interface PooledWorkspaceOptions {
  pool: Pool;
  /** Whether its workers are other hosts, which know only their own secrets. */
  isElsewhere: boolean;
  remote: Remote;
  run: RunSpec;
  epoch: number;
  /** Lets workers fetch a commit of this clone. */
  publish(commit: string): Promise<void>;
  /** Reads the tip, runs the hooks of those reads, and masks text. */
  local: Workspace;
  /** Hears where leases are, and which workers were lost. */
  onNotice(notice: Notice): void;
}

/** A workspace whose slots live on the workers of a pool, and move when a worker is lost. */
export class PooledWorkspace implements Workspace {
  readonly #options: PooledWorkspaceOptions;
  readonly #slotOptions: RemoteSlotOptions;
  readonly #slots = new Map<number, { remoteSlot: RemoteSlot; order: SlotOrder }>();
  readonly #closing = new AbortController();

  constructor(options: PooledWorkspaceOptions) {
    const { pool, run, epoch, onNotice } = options;
    let count = 0;

    this.#options = options;
    this.#slotOptions = {
      pool,
      run,
      nextTerm: (): Term => [epoch, ++count],
      workers: new Set(),
      report: new WorkerReport(onNotice),
    };
  }

  async isSandboxed(): Promise<boolean> {
    return this.#options.run.isSandboxed;
  }

  async warm(slots: number[], tip: string, setup: Setup | null): Promise<void> {
    const warmOne = async (slot: number) => {
      await this.#options.publish(tip);
      await this.#at(slot).remoteSlot.once({ kind: 'warm', tip, setup }, this.#closing.signal);
    };
    await Promise.allSettled([this.#options.local.warm([], tip, setup), ...slots.map(warmOne)]);
  }

  openLease(lease: Lease, tip: string, setup: Setup | null, signal: AbortSignal): Promise<void> {
    const { remoteSlot, order } = this.#at(lease.slot);

    return order.alone(lease, signal, async (stop) => {
      await this.#options.publish(tip);
      if (!remoteSlot.isHeldBy(lease)) remoteSlot.hold(undefined);

      await remoteSlot.retried({ kind: 'open', lease, tip, setup }, stop);
      if (!remoteSlot.isHeldBy(lease)) remoteSlot.hold({ lease, tip, setup });
    });
  }

  restoreLease(lease: Lease, tip: string, setup: Setup | null): Promise<{ rebuilt: boolean }> {
    const { remoteSlot, order } = this.#at(lease.slot);

    return order.alone(lease, this.#closing.signal, async (stop) => {
      await this.#options.publish(tip);
      remoteSlot.hold(undefined);

      const outcome = await remoteSlot.retried({ kind: 'restore', lease, tip, setup }, stop);
      remoteSlot.hold({ lease, tip, setup });
      return outcome;
    });
  }

  snapshotLease(lease: Lease): Promise<{ savedRef: string | null }> {
    const { remoteSlot, order } = this.#at(lease.slot);

    return order.beside(lease, this.#closing.signal, false, async (stop) => {
      await remoteSlot.retried({ kind: 'snapshot', lease }, stop);
      return { savedRef: await this.#fetchSaved(lease) };
    });
  }

  async runTool(
    id: string,
    place: Place,
    call: WorkspaceCall,
    signal: AbortSignal,
  ): Promise<ToolOutput> {
    if ('tip' in place) return this.#options.local.runTool(id, place, call, signal);
    if (this.#wouldLeak(call)) return { text: HAS_SECRET, isError: true };

    const { lease } = place;
    const { remoteSlot, order } = this.#at(lease.slot);
    return order.beside(lease, signal, call.name === 'bash', (stop) =>
      callTool(remoteSlot, { kind: 'tool', id, lease, call: this.#toSend(call) }, stop),
    );
  }

  commitLease(lease: Lease, message: string): Promise<Submission> {
    const { remoteSlot, order } = this.#at(lease.slot);
    const { repository } = this.#options.remote;

    return order.alone(lease, this.#closing.signal, async (stop) => {
      const submission = await remoteSlot.retried(
        { kind: 'commit', lease, message: this.mask(message) },
        stop,
      );
      if (remoteSlot.isRebuilt && remoteSlot.hasUnsavedWork) {
        return { kind: 'lost', reason: 'Its worker was lost before it could save.' };
      }
      if (submission.kind !== 'committed') return submission;

      const ref = leaseRef(this.#options.run.id, lease);
      await this.#options.remote.fetch(ref);

      // The list of files could outgrow a job's result, and git has it anyway.
      const commit = await requireCommit(repository, ref);
      return {
        kind: 'committed',
        commit,
        files: await changedFiles(repository, `${commit}^`, commit),
      };
    });
  }

  syncLease(lease: Lease, tip: string, setup: Setup | null, signal: AbortSignal) {
    const { remoteSlot, order } = this.#at(lease.slot);

    return order.alone(lease, signal, async (stop) => {
      await this.#options.publish(tip);
      // A lease that was being committed when its owner died has not been restored.
      if (!remoteSlot.held) remoteSlot.hold({ lease, tip, setup });

      const merged = await remoteSlot.retried({ kind: 'sync', lease, tip, setup }, stop);

      if (remoteSlot.isHeldBy(lease)) remoteSlot.held = { lease, tip, setup };
      return merged;
    });
  }

  closeLease(lease: Lease): Promise<{ savedRef: string | null }> {
    const { remoteSlot, order } = this.#at(lease.slot);

    return order.last(lease, async () => {
      await remoteSlot.close(lease, this.#closing.signal);
      return { savedRef: await this.#fetchSaved(lease) };
    });
  }

  async check(
    commit: string,
    commands: string[],
    setup: Setup | null,
    signal: AbortSignal,
    options?: CheckOptions,
  ) {
    if (commands.length === 0) return [];
    const stop = AbortSignal.any([signal, this.#closing.signal]);

    await this.#options.publish(commit);
    return this.#at(CHECK_SLOT).remoteSlot.retried(
      { kind: 'check', commit, commands, setup, options },
      stop,
    );
  }

  mask(text: string): string {
    return this.#options.local.mask(text);
  }

  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();

    const { pool, run, workers, nextTerm } = this.#slotOptions;
    const operation = { kind: 'leave' } as const;
    const job = { format: JOB_FORMAT, run, slot: CHECK_SLOT, term: nextTerm(), operation } as const;
    const leave = (worker: string) =>
      pool.run(worker, `${run.id}/${randomUUID()}`, job, new AbortController().signal);

    await atMost(LEAVE_MS, Promise.allSettled([...workers].map(leave)));
    await Promise.all([pool.close(), this.#options.local.close()]);
  }

  /** A worker would save such a value, and push it, for want of knowing it. */
  #wouldLeak({ name, input }: WorkspaceCall): boolean {
    const mayWrite = name === 'bash' || name === 'write_file' || name === 'edit_file';
    if (!mayWrite || !this.#options.isElsewhere) return false;

    return Object.values(input).some(
      (text) => typeof text === 'string' && this.mask(text) !== text,
    );
  }

  /** A hook is told of a call before that can be refused for its values. */
  #toSend(call: WorkspaceCall): WorkspaceCall {
    if (call.name !== 'hook' || !this.#options.isElsewhere) return call;

    const input = JSON.parse(JSON.stringify(call.input.input), (_, value) =>
      typeof value === 'string' ? this.mask(value) : value,
    );
    return { ...call, input: { ...call.input, input } };
  }

  async #fetchSaved(lease: Lease): Promise<string | null> {
    const ref = leaseRef(this.#options.run.id, lease);
    return (await this.#options.remote.fetch(ref)) ? ref : null;
  }

  #at(slot: number) {
    const { remote, run } = this.#options;
    const known = this.#slots.get(slot) ?? {
      remoteSlot: new RemoteSlot(this.#slotOptions, slot, slotFence(remote, run.id, slot)),
      order: new SlotOrder(this.#closing.signal),
    };

    this.#slots.set(slot, known);
    return known;
  }
}
