import type { Notice } from '../../machines/shared/events.ts';
import type { Cluster, RunRemoval, Sharing } from '../run/parts.ts';
import type { JournalStore, Numbered } from '../store/journal.ts';
import { resolveCommit } from '../workspace/git/commits.ts';
import { runRef } from '../workspace/git/refs.ts';
import type { Repository } from '../workspace/git/repository.ts';
import type { LocalWorkspaceOptions } from '../workspace/local-workspace.ts';
import { fenceRef } from './git/fence.ts';
import { OWNER, runsOn } from './git/publisher.ts';
import { Remote } from './git/remote.ts';
import { fetchBranch } from './git/shared-branch.ts';
import type { Database } from './journal/database.ts';
import { postgresJournal } from './journal/postgres-journal.ts';
import { Relay } from './journal/relay.ts';
import { Tables } from './journal/tables.ts';
import { loadPostgres, loadTemporalClient } from './load.ts';
import { Notices } from './notices.ts';
import { openForReading, openForWork } from './open-workspace.ts';
import type { SharedPool } from './pool/pool.ts';
import { ClusterRemoval } from './removal.ts';
import type { ClusterSettings } from './settings.ts';

export async function openCluster(
  repository: Repository,
  settings: ClusterSettings,
): Promise<Cluster> {
  const { journal } = settings;
  const database = journal ? (await loadPostgres()).openDatabase(journal) : undefined;

  return new GitCluster(new Remote(repository, settings.remote), database, settings);
}

/** Hosts that exchange commits through a git remote. */
class GitCluster implements Cluster {
  readonly #remote: Remote;
  readonly #database: Database | undefined;
  readonly #settings: ClusterSettings;
  readonly #notices = new Map<string, Notices>();

  constructor(remote: Remote, database: Database | undefined, settings: ClusterSettings) {
    this.#remote = remote;
    this.#database = database;
    this.#settings = settings;
  }

  get hasPool(): boolean {
    return Boolean(this.#settings.pool);
  }

  get sharesJournals(): boolean {
    return this.#database !== undefined;
  }

  /**
   * A clone's path and its spelling of the remote differ from host to host, so the remote says
   * which runs are the repository's own.
   */
  async runs(): Promise<string[] | undefined> {
    if (!this.#database) return undefined;

    const tables = new Tables(this.#database);
    const [exist, known] = await Promise.all([tables.exist(), runsOn(this.#remote)]);
    return exist ? (await tables.begun(known)).sort() : [];
  }

  journal<R extends Numbered>(
    run: string,
    parse: (value: unknown) => R,
  ): JournalStore<R> | undefined {
    return this.#database && postgresJournal(this.#database, run, parse);
  }

  relay(run: string): Relay | undefined {
    return this.#database && new Relay(this.#database, run);
  }

  async tryPool(): Promise<void> {
    await (await this.#sharedPool())?.close();
  }

  async obtain(run: string, commit: string): Promise<void> {
    if (await resolveCommit(this.#remote.repository, commit)) return;

    await this.#remote.fetch(fenceRef(run, OWNER));
  }

  async fetchBranch(run: string): Promise<void> {
    if (this.#sharesBranches) await fetchBranch(this.#remote, run);
  }

  async fetchRun(run: string): Promise<void> {
    await this.#remote.fetch(runRef(run, '*'));
    await this.fetchBranch(run);
  }

  openWorkspace(
    options: LocalWorkspaceOptions,
    journalEpoch: number | undefined,
    { job, onWarning }: Sharing = {},
  ) {
    const onlyReads = job?.kind === 'review';
    const notices = new Notices();
    if (this.#sharesBranches || !onlyReads) this.#notices.set(options.run, notices);

    return (onlyReads ? openForReading : openForWork)({
      ...{ options, journalEpoch, onWarning },
      remote: this.#remote,
      pool: this.#settings.pool,
      sharesJournal: this.#sharesBranches,
      connect: () => this.#sharedPool(),
      onNotice: (notice) => notices.add(notice),
    });
  }

  follow(run: string, listener: (notice: Notice) => void): void {
    this.#notices.get(run)?.passTo(listener);
  }

  async openRemoval(): Promise<RunRemoval> {
    return new ClusterRemoval(this.#remote, this.#database, await this.#sharedPool());
  }

  /** With a pool alone, no other host can own a run, so none needs its branch. */
  get #sharesBranches(): boolean {
    return this.sharesJournals || !this.hasPool;
  }

  async #sharedPool(): Promise<SharedPool | undefined> {
    const { pool, env } = this.#settings;
    return pool ? (await loadTemporalClient()).connectPool({ pool, env }) : undefined;
  }
}
