import type { Environment } from '../environment.ts';

export type BackendName = 'bubblewrap' | 'sandbox-runtime';

/** What a command may do at a path and below it, unless a deeper path says otherwise. */
export interface PathAccess {
  path: string;
  access: 'read' | 'write' | 'none';
  /** What it finds there in place of the host's own file. It differs from `path` only if `canMount()`. */
  source?: string;
}

/** Where a command may connect to: anywhere, the host's loopback, or these ports of that. */
export type Reach = 'host' | 'loopback' | number[];

/** All that one process can see besides the system folders. It holds for either back end. */
export interface View {
  paths: PathAccess[];
  cwd: string;
  tempDir?: string;
  /** Set only inside, since a command's PATH has entries that commands can write. */
  variables: Environment;
  /** Undefined if it has no network. */
  reach?: Reach | undefined;
  /** The ports that are its own to listen on and connect to, where it has no private loopback. */
  ownPorts?: number[];
  /** Whether it is there to download. */
  downloads?: boolean;
}

/** Alters one command's paths. `root` is where it sees its worktree. */
export type PathChange = (paths: PathAccess[], root: string) => PathAccess[];

/** Enforces a view, and decides nothing of what is in it. */
export interface Backend {
  name: BackendName;
  wrap(argv: string[], view: View): Promise<string[]>;
}

/** The back end that works on this machine, or why it does not and what to do about it. */
export type Probe = { backend: Backend } | { problem: string };

export const readOnly = (path: string): PathAccess => ({ path, access: 'read' });
export const writable = (path: string): PathAccess => ({ path, access: 'write' });
export const closed = (path: string): PathAccess => ({ path, access: 'none' });

/** The variable is for tests, which run macOS's back end on Linux. */
export function chosenBackend(): BackendName {
  const isAsked = process.env.PARTITUR_TEST_SANDBOX === 'sandbox-runtime';
  return isAsked || process.platform === 'darwin' ? 'sandbox-runtime' : 'bubblewrap';
}

/** Seatbelt only allows and denies. Every file keeps its own path, and the loopback is the host's. */
export const canMount = (): boolean => chosenBackend() === 'bubblewrap';
