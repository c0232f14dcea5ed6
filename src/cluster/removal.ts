import type { RunRemoval } from '../run/parts.ts';
import { commitTree, emptyTree } from '../workspace/git/commits.ts';
import { branchRef, runRef } from '../workspace/git/refs.ts';
import { spawnGit } from '../workspace/git/run.ts';
import { type Claim, fenceRef } from './git/fence.ts';
import { OWNER } from './git/publisher.ts';
import type { Remote } from './git/remote.ts';
import type { Database } from './journal/database.ts';
import { Tables } from './journal/tables.ts';
import type { SharedPool } from './pool/pool.ts';

/** Takes runs off the workers, the remote and the database. Its caller owns each run. */
export class ClusterRemoval implements RunRemoval {
  readonly #remote: Remote;
  readonly #database: Database | undefined;
  readonly #pool: SharedPool | undefined;
  /** Those that have answered so far. The others remove a deleted run when they next start. */
  #workers: string[] | undefined;

  constructor(remote: Remote, database: Database | undefined, pool: SharedPool | undefined) {
    this.#remote = remote;
    this.#database = database;
    this.#pool = pool;
  }

  async unsavedWorktrees(run: string): Promise<string[]> {
    const answers = await this.#askWorkers((pool, worker) =>
      pool.ask(worker, { kind: 'unsaved', run }),
    );
    return answers.flatMap(({ worker, answer }) => answer.map((one) => `on ${worker}, ${one}`));
  }

  async ownsRemoteBranch(run: string): Promise<boolean> {
    // Format 1 pushed this ref and a real branch. Since then, only the user makes such a branch.
    const refs = await this.#remote.list(runRef(run, 'base'), branchRef(run));
    const branch = refs.find(({ ref }) => ref === branchRef(run));
    if (!branch || refs.length < 2) return false;

    // Once somebody has added to it, it is theirs. Git fails on a commit that it does not have.
    const args = ['merge-base', '--is-ancestor', branch.commit, branchRef(run)];
    return spawnGit(this.#remote.repository.root, args).then(
      () => true,
      () => false,
    );
  }

  /** The run is listed until its journal goes, so that after a failure it can be deleted again. */
  async remove(run: string): Promise<void> {
    const remote = this.#remote;
    const { repository } = remote;
    await this.#askWorkers((pool, worker) => pool.ask(worker, { kind: 'delete', run }));

    const fence = fenceRef(run, OWNER);
    const branch = (await this.ownsRemoteBranch(run)) ? [branchRef(run)] : [];
    const refs = await remote.list(runRef(run, '*'), ...branch);
    const deletion = (ref: string) => ({ ref, to: '', from: 'anywhere' });

    // The owner's fence lists the run, and carries its commits. A new chain does only the first.
    const claim = JSON.stringify({ term: [0, 0], holder: null } satisfies Claim);
    const empty = await commitTree(repository, await emptyTree(repository), [], claim);
    await remote.push([
      { ref: fence, to: empty, from: 'anywhere' },
      ...refs.filter(({ ref }) => ref !== fence).map(({ ref }) => deletion(ref)),
    ]);

    if (this.#database) await new Tables(this.#database).delete(run);
    await remote.push([deletion(fence)]);
  }

  async close(): Promise<void> {
    await this.#pool?.close();
  }

  async #askWorkers<Answer>(
    ask: (pool: SharedPool, worker: string) => Promise<Answer | undefined>,
  ) {
    const pool = this.#pool;
    if (!pool) return [];

    this.#workers ??= (await pool.workers()).map(({ name }) => name);
    const all = await Promise.all(
      this.#workers.map(async (worker) => ({ worker, answer: await ask(pool, worker) })),
    );
    const answers = all.flatMap(({ worker, answer }) =>
      answer === undefined ? [] : [{ worker, answer }],
    );

    this.#workers = answers.map(({ worker }) => worker);
    return answers;
  }
}
