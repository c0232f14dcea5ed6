import type { Readable, Writable } from 'node:stream';
import type { ToolOutput } from '../../machines/shared/calls.ts';
import { BlockedError } from '../../machines/shared/errors.ts';
import type {
  CheckReport,
  Lease,
  Place,
  Setup as RunSetup,
  Submission,
} from '../../machines/shared/work.ts';

export type { Lease, Place, Submission };

export interface Setup extends RunSetup {
  /** This machine's operator withholds the open network, whatever the run's rules say. */
  isNeverOpen?: true;
}

export type WorkspaceCall =
  | {
      name: 'read_file';
      input: { path: string; offset?: number; limit?: number; numbered?: boolean };
    }
  | { name: 'glob'; input: { pattern: string; path?: string } }
  | {
      name: 'grep';
      input: {
        pattern: string;
        path?: string;
        glob?: string;
        context?: number;
        ignore_case?: boolean;
        files_only?: boolean;
      };
    }
  | {
      name: 'git_read';
      input: { command: 'diff' | 'log' | 'show' | 'blame'; revision?: string; path?: string };
    }
  | { name: 'write_file'; input: { path: string; content: string } }
  | {
      name: 'edit_file';
      input: { path: string; old_text: string; new_text: string; replace_all?: boolean };
    }
  | {
      name: 'bash';
      input: {
        command: string;
        timeout_s?: number;
        background?: boolean;
        access?: 'network' | 'host';
      };
    }
  /** The output so far of a background command, which `stop` also ends. */
  | { name: 'bash_output'; input: { id: string; stop?: boolean } }
  /** No tool makes this call. Its text is a `HookResult` as JSON. */
  | { name: 'hook'; input: HookCall };

const READS = ['read_file', 'glob', 'grep', 'git_read'] as const;

/** Whether the call changes nothing, and so is safe to repeat. */
export function isRead(
  call: WorkspaceCall,
): call is Extract<WorkspaceCall, { name: (typeof READS)[number] }> {
  return READS.some((name) => name === call.name);
}

export interface HookCall {
  command: string;
  timeoutMs: number;
  /** The run counts on its commands being contained. */
  needsSandbox: boolean;
  /** The user's commit that has its scripts, once a catch-up has brought another. */
  base?: string | undefined;
  /** What the hook reads. The workspace adds `cwd`, and makes `file_path` absolute. */
  input: { tool_input?: Record<string, unknown>; [field: string]: unknown };
}

export interface HookResult {
  /** Null if it ran out of time. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Where it saw the worktree. */
  root: string;
}

export interface AgentProcess {
  input: Writable;
  output: Readable;
  /** Its exit code, or null if it was stopped. */
  ended: Promise<number | null>;
  /** Keeps a line of its output with its errors, which are shown if it fails. */
  onStray(line: string): void;
  /** Where it sees the worktree. */
  root: string;
  /** Its own, for the whole run. */
  folder: string;
}

/** One start of an agent program. */
export interface AgentRun {
  /** Its teammate's. */
  slot: number;
  place: Place;
  mayWrite: boolean;
  /** The port of the host's loopback that it must reach. */
  port: number;
  /** Files of the user's home folder that it may use. */
  signIn: string[];
  /** The files that it says it has written, by the time that it ends. */
  edited: ReadonlySet<string>;
  /** `files` are written to `folder` first. */
  launchIn(
    folder: string,
    root: string,
  ): {
    argv: string[];
    env: Record<string, string>;
    files: Record<string, string>;
  };
  /** The program is ended when this settles, which it must soon after `stop` aborts. */
  talk(process: AgentProcess, stop: AbortSignal): Promise<void>;
  signal: AbortSignal;
}

export interface CheckOptions {
  /** Starts from a new checkout and a full set-up. Only the downloads are kept. */
  fromScratch?: boolean;
  /** For each command. By default, 30 minutes. */
  timeoutMs?: number;
}

export interface CheckResult
  extends Pick<CheckReport, 'tests' | 'timedOut' | 'fromScratch' | 'ms' | 'mayHaveSkippedSteps'> {
  passed: boolean;
  /** The command could not start at all, or the set-up before it failed. */
  cannotRun: boolean;
  output: string;
  /** For the user, where the base fails: what would help. */
  advice?: string;
}

/** What the user lets commands have beyond the sandbox. It can change while a run goes on. */
export interface Grants {
  /** The names of variables. */
  env: string[];
  forward: number[];
  allow: string[];
  /** More rules, for set-up alone. */
  setupAllow: string[];
  deny: string[];
}

export const NO_GRANTS: Grants = { env: [], forward: [], allow: [], setupAllow: [], deny: [] };

/** A set-up failed after it was kept from these hosts. Only the user can say if it may reach them. */
export class HostsRefusedError extends BlockedError {
  override readonly code = 'HOST_REFUSED';
  readonly hosts: string[];

  constructor(message: string, hosts: string[]) {
    super(message);
    this.hosts = hosts;
  }
}

/**
 * The port to where files change and commands run. Arguments and results are plain data.
 *
 * Operations on one slot take effect in the order called. All but `runTool` are safe to repeat
 * after a crash at any point. A fault that only a person can mend throws a `BlockedError`.
 */
export interface Workspace {
  /** Whether commands run contained. Probed once. */
  isSandboxed(): Promise<boolean>;

  /** Prepares directories ahead of need. It never rejects, and delays nothing that is needed now. */
  warm(slots: number[], tip: string, setup: Setup | null): Promise<void>;

  /** Gives the slot a clean, set-up worktree at `tip`. */
  openLease(lease: Lease, tip: string, setup: Setup | null, signal: AbortSignal): Promise<void>;

  /** Makes sure that a lease from an earlier process has a worktree, rebuilt from saved work if not. */
  restoreLease(lease: Lease, tip: string, setup: Setup | null): Promise<{ rebuilt: boolean }>;

  /** Saves work in progress under the lease's ref. The lease stays open. */
  snapshotLease(lease: Lease): Promise<{ savedRef: string | null }>;

  /**
   * Runs one call that the charts have permitted. Its failures are results; it rejects only if the
   * workspace cannot be reached. `id` is unique to this execution within the run.
   * Secret values are masked in the text.
   */
  runTool(id: string, place: Place, call: WorkspaceCall, signal: AbortSignal): Promise<ToolOutput>;

  /** Runs an agent program in the sandbox, and resolves once no process of it is left. */
  runAgent?(run: AgentRun): Promise<void>;

  /** Ends the lease's processes, commits all its work and saves it under `refs/partitur/<run>/`. */
  commitLease(lease: Lease, message: string): Promise<Submission>;

  /** Merges `tip` into the committed worktree, leaving markers in the files that it returns. */
  syncLease(
    lease: Lease,
    tip: string,
    setup: Setup | null,
    signal: AbortSignal,
  ): Promise<{ conflicts: string[] }>;

  /** Kills and awaits the lease's tools and processes, then saves any work and returns its ref. */
  closeLease(lease: Lease): Promise<{ savedRef: string | null }>;

  /** Runs each command on `commit` in a checkout of its own, one check at a time. */
  check(
    commit: string,
    commands: string[],
    setup: Setup | null,
    signal: AbortSignal,
    options?: CheckOptions,
  ): Promise<CheckResult[]>;

  /** Hides the secret values of the files that `.worktreeinclude` names. */
  mask(text: string): string;

  /** Ends every process. Worktrees stay. */
  close(): Promise<void>;
}
