import { join } from 'node:path';
import { BlockedError } from '../../../machines/shared/errors.ts';
import { SCALE_IT_DOWN } from '../../project/images.ts';
import { resolveCommit } from '../../workspace/git/commits.ts';
import { leaseRef } from '../../workspace/git/refs.ts';
import { Worktree } from '../../workspace/git/worktree.ts';
import { checkoutName, layoutOf } from '../../workspace/layout.ts';
import {
  createLocalWorkspace,
  type LocalWorkspaceOptions,
} from '../../workspace/local-workspace.ts';
import { isRead, type Lease, NO_GRANTS, type Workspace } from '../../workspace/workspace.ts';
import { compareTerms, Fence } from '../git/fence.ts';
import { OWNER } from '../git/publisher.ts';
import type { Remote } from '../git/remote.ts';
import { ReplacedError } from '../replaced.ts';
import { MAX_CALL_BYTES } from './tool-call.ts';
import type { Kind, Operation, Results, RunSpec, WorkRequest } from './work-requests.ts';
import { WorkerLease } from './worker-lease.ts';

/** What the worker's own machine decides. */
export type LocalOptions = Pick<LocalWorkspaceOptions, 'downloads' | 'env' | 'encrypted'>;

type SlotOperation = Operation<Exclude<Kind, 'leave'>>;

/** One run on one worker: the ordinary workspace, with commits fetched before and pushed after. */
export class HostedRun {
  readonly #worker: string;
  readonly #remote: Remote;
  readonly #directory: string;
  #run: RunSpec;
  readonly #workspace: Workspace;
  readonly #published: Fence;
  readonly #workerLeases = new Map<
    number,
    { workerLease: WorkerLease; lastTermEnded: Promise<unknown> }
  >();

  constructor(
    worker: string,
    remote: Remote,
    directory: string,
    run: RunSpec,
    local: LocalOptions,
  ) {
    const { repository } = remote;

    this.#worker = worker;
    this.#remote = remote;
    this.#directory = directory;
    this.#run = run;
    this.#workspace = createLocalWorkspace({
      ...run,
      ...local,
      run: run.id,
      repository,
      directory,
      grants: () => this.#run.grants ?? NO_GRANTS,
    });
    this.#published = new Fence(remote, run.id, OWNER);
  }

  perform(
    job: WorkRequest & { operation: SlotOperation },
    signal: AbortSignal,
  ): Promise<Results[Kind]> {
    const { workerLease, lastTermEnded } = this.#workerLeaseFor(job);
    this.#run = job.run;

    const prepare = async (wasElsewhere: boolean) => {
      await Promise.all([lastTermEnded, this.#assertOnRemote()]);
      if (wasElsewhere) this.#setAside(job.slot);
    };
    return workerLease.run(prepare, (ending) =>
      this.#operate(job.slot, job.operation, workerLease, AbortSignal.any([signal, ending])),
    );
  }

  async close(): Promise<void> {
    const ending = [...this.#workerLeases.values()].map(({ workerLease }) => workerLease.end());
    await Promise.all([...ending, this.#workspace.close()]);
  }

  #workerLeaseFor({ slot, term }: WorkRequest) {
    const present = this.#workerLeases.get(slot);
    const order = present ? compareTerms(term, present.workerLease.claim.term) : 1;
    if (order < 0) throw new ReplacedError();
    if (present && order === 0) return present;

    const workerLease = new WorkerLease(this.#remote, this.#run.id, slot, {
      term,
      holder: this.#worker,
    });
    const next = { workerLease, lastTermEnded: Promise.resolve(present?.workerLease.end()) };
    this.#workerLeases.set(slot, next);
    return next;
  }

  async #operate(
    slot: number,
    operation: SlotOperation,
    workerLease: WorkerLease,
    signal: AbortSignal,
  ): Promise<Results[Kind]> {
    const workspace = this.#workspace;
    if ('tip' in operation) await this.#obtain(operation.tip);

    switch (operation.kind) {
      case 'warm':
        // Not awaited: the workspace lets whatever is needed now go first, and a job would not.
        void workspace.warm([slot], operation.tip, operation.setup);
        return null;

      case 'open':
        await this.#fetchEarlierAttempts(operation.lease);
        await workspace.openLease(operation.lease, operation.tip, operation.setup, signal);
        return null;

      case 'restore':
        await this.#fetchEarlierAttempts(operation.lease);
        await this.#remote.fetch(leaseRef(this.#run.id, operation.lease));
        return workspace.restoreLease(operation.lease, operation.tip, operation.setup);

      case 'tool':
        return this.#runTool(operation, workerLease, signal);

      case 'snapshot':
        await this.#save(operation.lease, workerLease);
        return null;

      case 'sync': {
        const { lease, tip, setup } = operation;
        const merged = await workspace.syncLease(lease, tip, setup, signal);
        await this.#save(lease, workerLease);
        return merged;
      }

      case 'commit': {
        const submission = await workspace.commitLease(operation.lease, operation.message);
        if (submission.kind !== 'committed') return submission;

        await workerLease.save(operation.lease);
        return { kind: 'committed' };
      }

      case 'close':
        // If the worktree here was set aside, what this clone remembers of the lease is stale too.
        if (!workerLease.hasSaved(operation.lease)) {
          await this.#remote.fetch(leaseRef(this.#run.id, operation.lease));
        }
        await workspace.closeLease(operation.lease);
        await workerLease.save(operation.lease);
        return null;

      case 'check':
        await this.#obtain(operation.commit);
        return workspace.check(
          operation.commit,
          operation.commands,
          operation.setup,
          signal,
          operation.options,
        );
    }
  }

  /** An agent hears of a change only once it would outlive this worker. */
  async #runTool(
    { id, lease, call }: Operation<'tool'>,
    workerLease: WorkerLease,
    signal: AbortSignal,
  ) {
    const output = await this.#workspace.runTool(id, { lease }, call, signal);
    if (output.images?.some(({ data }) => data.length > MAX_CALL_BYTES)) {
      const text = `${output.text}\nIt is too large to send from this machine. ${SCALE_IT_DOWN}`;
      return { text, isError: false, isSaved: null };
    }
    if (isRead(call)) return { ...output, isSaved: null };

    // The call has run whether or not the remote answers, and the next save catches up.
    const isSaved = await this.#save(lease, workerLease).then(
      () => true,
      () => false,
    );
    return { ...output, isSaved };
  }

  async #save(lease: Lease, workerLease: WorkerLease): Promise<void> {
    await this.#workspace.snapshotLease(lease);
    await workerLease.save(lease);
  }

  async #obtain(commit: string): Promise<void> {
    const isHere = () => resolveCommit(this.#remote.repository, commit);
    if (await isHere()) return;

    await this.#published.read();
    if (!(await isHere())) throw this.#wrongRemote();
  }

  /** An assignment tells its agent where the last attempt's work can be read. */
  async #fetchEarlierAttempts(lease: Lease): Promise<void> {
    for (let attempt = 1; attempt < lease.attempt; attempt++) {
      await this.#remote.fetch(leaseRef(this.#run.id, { ...lease, attempt }));
    }
  }

  async #assertOnRemote(): Promise<void> {
    if (!(await this.#published.read())) throw this.#wrongRemote();
  }

  /** The slot has moved on since this worktree was last used, so its files are out of date. */
  #setAside(slot: number): void {
    const root = join(layoutOf(this.#directory).worktrees, checkoutName(slot));
    new Worktree(this.#remote.repository, root).setAside();
  }

  #wrongRemote(): BlockedError {
    return new BlockedError(
      `The worker ${this.#worker} cannot find this run on its git remote. Give all hosts of a pool the same PARTITUR_REMOTE, and each repository a pool of its own.`,
      { code: 'CLUSTER' },
    );
  }
}
