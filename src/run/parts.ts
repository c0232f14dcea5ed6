import type { Notice } from '../../machines/shared/events.ts';
import type { JournalRecord } from '../kernel/record.ts';
import type { JournalStore } from '../store/journal.ts';
import type { Tool } from '../tools/tool.ts';
import type { Branch } from '../workspace/git/branch.ts';
import type { Repository } from '../workspace/git/repository.ts';
import type { ReadAt } from '../workspace/git/reviewable.ts';
import type { LocalWorkspaceOptions } from '../workspace/local-workspace.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Handler } from './control-socket.ts';
import type { Frozen } from './frozen.ts';

export interface RunPlace {
  id: string;
  repository: Repository;
  directory: string;
}

/** The optional parts that plug into a run from above. The library passes them in. */
export interface Parts {
  /** Undefined if the environment keeps everything on this machine. */
  openCluster(repository: Repository, env: NodeJS.ProcessEnv): Promise<Cluster | undefined>;
  /** The built-in tools that a job replaces with its own. */
  toolsOf(job: Frozen['job'], read: ReadAt): Tool[];
  /** Removes what a job has no use for once it has finished. Safe to repeat. */
  cleanUp(job: Frozen['job'], run: RunPlace): Promise<void>;
  /** Whoever follows a run's records while this process owns it. */
  observerOf(
    run: ObservedRun,
    env: NodeJS.ProcessEnv,
    warn: (warning: string) => void,
  ): Promise<Observer | undefined>;
}

/** It hears each record once that is synced, and nothing waits for it. */
export interface Observer {
  record(record: JournalRecord): void;
  close(): void;
}

export interface ObservedRun {
  id: string;
  directory: string;
  store: JournalStore<JournalRecord>;
  /** Whether its journal already has records. */
  hasAPast: boolean;
}

/** Carries the user's requests to a run's owner on another host. */
export interface RemoteControl {
  ask(request: unknown): Promise<{ reply: unknown } | undefined>;
  serve(epoch: number, handle: Handler): { close(): Promise<unknown> };
}

/** Takes runs off the other hosts and the servers. Call it as each journal's owner. */
export interface RunRemoval {
  /** The workers' worktrees with files that are saved nowhere. */
  unsavedWorktrees(run: string): Promise<string[]>;
  /** Whether the remote has a real branch that the run made itself, and that would go with it. */
  ownsRemoteBranch(run: string): Promise<boolean>;
  remove(run: string): Promise<void>;
  close(): Promise<void>;
}

/** What a cluster must know of a run, to share no more than it needs. */
export interface Sharing extends Partial<Pick<Frozen, 'job'>> {
  /** Hears, before a new run sends anything, what will leave this machine. */
  onWarning?: (warning: string) => void;
}

/** What one repository shares with other hosts: commits, and journals or workers or both. */
export interface Cluster {
  readonly hasPool: boolean;
  readonly sharesJournals: boolean;

  /** The repository's runs, oldest first, or undefined if journals stay on this host. */
  runs(): Promise<string[] | undefined>;
  journal(
    run: string,
    parse: (value: unknown) => JournalRecord,
  ): JournalStore<JournalRecord> | undefined;
  relay(run: string): RemoteControl | undefined;

  /** Finds out now whether this host could use the pool. */
  tryPool(): Promise<void>;
  /** Fetches a commit of a run, unless this clone has it. */
  obtain(run: string, commit: string): Promise<void>;
  /** Brings a run's branch up to date in this clone. */
  fetchBranch(run: string): Promise<void>;
  /** Also brings in its saved work. Call it as the journal's owner. */
  fetchRun(run: string): Promise<void>;

  /** Takes a run's branch and slots from whoever had them. Call it as the journal's owner. */
  openWorkspace(
    options: LocalWorkspaceOptions,
    journalEpoch: number | undefined,
    sharing?: Sharing,
  ): Promise<{ workspace: Workspace; branch: Branch }>;
  /** Passes on what has happened to the hosts of a run that is open here, and what will. */
  follow(run: string, listener: (notice: Notice) => void): void;

  openRemoval(): Promise<RunRemoval>;
}
