import type { AgentProgram } from '../../../machines/shared/agents.ts';
import type { AgentLaunch, Surroundings } from '../launch.ts';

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
  settings(surroundings: Surroundings, model: string | undefined): AgentLaunch;
}
