import type { AgentProgram } from '../../../machines/shared/agents.ts';

/** What one start of an agent program is given. */
export interface LaunchContext {
  /** The meter, and the secret that stands in for a key there. Null with its own sign-in. */
  meter: { url: string; key: string } | null;
  /** A folder that the program keeps for the whole run, whichever worktree it is in. */
  folder: string;
  /** The real path of the worktree that it starts in. */
  cwd: string;
}

export interface AgentLaunch {
  argv: string[];
  env: Record<string, string>;
  /** Written anew before each start, by their paths from the folder. */
  files: Record<string, string>;
  /** The `_meta` of `session/new` and `session/load`. */
  meta?: Record<string, unknown>;
  /** The session mode to set. */
  mode?: string;
  /** It drops a cancelled prompt and all its work from the session, so it is only ever killed. */
  forgetsOnCancel?: boolean;
}

/** A program whose settings Partitur knows. */
export interface KnownAgent {
  program: AgentProgram;
  /** The command that installs it. */
  install: string;
  /** Whether it asks before every shell command and names it, so that deny rules can hold. */
  asksBeforeCommands: boolean;
  /** The variable that moves its own files out of the home folder, and its value from `folder`. */
  home: { variable: string; path: string };
  /** Its settings and sessions, by their paths from either folder. A folder's path ends in `/`. */
  kept: string[];
  /** Its `argv` holds only the arguments to add. */
  settings(context: LaunchContext, model: string | undefined): AgentLaunch;
}
