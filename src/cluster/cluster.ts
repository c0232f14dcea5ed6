import type { Cluster } from '../run/parts.ts';
import { markAsPooled } from '../run/pool-mark.ts';
import { makePrivateDirectory } from '../store/disk.ts';
import type { JournalStore, Numbered } from '../store/journal.ts';
import type { Branch } from '../workspace/git/branch.ts';
import { resolveCommit } from '../workspace/git/commits.ts';
import type { Repository } from '../workspace/git/repository.ts';
import { createLocalWorkspace, type LocalWorkspaceOptions } from '../workspace/local-workspace.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { fenceRef } from './git/fence.ts';
import { Remote } from './git/remote.ts';
import { fetchBranch, fetchRun, OWNER, runsOn, SharedBranch } from './git/shared-branch.ts';
import type { Database } from './journal/database.ts';
import { postgresJournal } from './journal/postgres-journal.ts';
import { Relay } from './journal/relay.ts';
import { Tables } from './journal/tables.ts';
import { loadPostgres, loadTemporalClient } from './load.ts';
import { ownPool } from './pool/own-pool.ts';
import type { Pool } from './pool/pool.ts';
import { PooledWorkspace } from './pool/pooled-workspace.ts';
import { nameOfFolder, WorkerHost } from './pool/worker-host.ts';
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

  fetchBranch(run: string): Promise<void> {
    return fetchBranch(this.#remote, run);
  }

  fetchRun(run: string): Promise<void> {
    return fetchRun(this.#remote, run);
  }

  async openWorkspace(
    options: LocalWorkspaceOptions,
    journalEpoch: number | undefined,
  ): Promise<{ workspace: Workspace; branch: Branch }> {
    const { run: id, directory, sandbox, maxHeavy, copyIncludes, base, grants } = options;
    const remote = this.#remote;
    makePrivateDirectory(directory);
    if (!this.#database) markAsPooled(directory);

    const local = createLocalWorkspace(options);
    // A worker with no sandbox refuses the run, so this host's own says nothing about a pool.
    const isSandboxed = this.#settings.pool ? sandbox === 'auto' : await local.isSandboxed();
    const run = {
      ...{ id, sandbox, isSandboxed, maxHeavy, copyIncludes, base },
      // Each job says how the rules stand when it is sent.
      get grants() {
        return grants?.();
      },
    };

    const pool =
      (await this.#sharedPool()) ??
      ownPool(new WorkerHost(nameOfFolder(directory), remote, () => directory, options));
    const branch = new SharedBranch(remote, id);
    const epoch = await branch.takeOver(journalEpoch).catch(async (error) => {
      await pool.close();
      throw error;
    });

    const publish = (commit: string) => branch.publish(commit);
    return { branch, workspace: new PooledWorkspace({ pool, remote, run, epoch, publish, local }) };
  }

  async #sharedPool(): Promise<Pool | undefined> {
    const { pool, env } = this.#settings;
    return pool ? (await loadTemporalClient()).connectPool({ pool, env }) : undefined;
  }
}
