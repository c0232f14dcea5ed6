/** A command of the user's that runs at one point of an agent's work, as Claude Code defines it. */
export interface Hook {
  event: 'PreToolUse' | 'PostToolUse' | 'TaskCompleted';
  /** Names of tools with `|` between them, or a regular expression. Empty for all. */
  matcher: string;
  /** A rule, such as `Bash(git *)`, that the call must also fit. */
  condition?: string;
  command: string;
  timeoutMs: number;
}

/** What the hooks of one event say, taken together. */
export interface HookOutcome {
  /** `stop` blocks, and pauses the run too. */
  decision: 'go' | 'ask' | 'block' | 'stop';
  /** For the agent: why, or what a hook adds. */
  text: string;
  /** Replaces the call's arguments. */
  input?: Record<string, unknown>;
}

const HOOK_NAMES = new Map([
  ['read_file', 'Read'],
  ['write_file', 'Write'],
  ['edit_file', 'Edit'],
  ['glob', 'Glob'],
  ['grep', 'Grep'],
  ['bash', 'Bash'],
  ['bash_output', 'BashOutput'],
]);

/** The name by which hooks know a tool. */
export function hookNameOf(tool: string): string {
  return HOOK_NAMES.get(tool) ?? tool;
}

export function hooksFor(hooks: Hook[] = [], event: Hook['event'], tool: string): Hook[] {
  return hooks.filter((hook) => hook.event === event && fits(hook.matcher, hookNameOf(tool)));
}

function fits(matcher: string, name: string): boolean {
  if (matcher === '') return true;

  const isAList = /^[\w\s|,-]+$/.test(matcher);
  return isAList ? matcher.split(/[\s|,]+/).includes(name) : new RegExp(matcher).test(name);
}
