/** What one start of an agent program is given. */
export interface Surroundings {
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
