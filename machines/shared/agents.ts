/** The providers whose calls the meter can count. */
export const METERED_PROVIDERS = ['anthropic', 'openai', 'google'] as const;
export type MeteredProvider = (typeof METERED_PROVIDERS)[number];

/** The built-in tools that a read-only teammate lacks. */
export const WRITING_TOOLS = ['write_file', 'edit_file', 'bash'];

/** The built-in tools whose work an agent program does with tools of its own. */
export const OWN_TOOLS = ['read_file', 'glob', 'grep', ...WRITING_TOOLS];

/** Another maker's coding agent, which speaks the Agent Client Protocol. */
export interface AgentProgram {
  command: string;
  args: string[];
  env: Record<string, string>;
  /** Whose models it may call. */
  providers: MeteredProvider[];
  /** The model that a known program is told to use, by its name at the provider. */
  model?: string;
  /** The files of its own sign-in, from the home folder. With these, its calls are not metered. */
  signIn?: string[];
}

/** The NAME of `agent:NAME`, or null for a model. */
export function agentNameOf(model: string): string | null {
  return /^agent:(.*)$/is.exec(model)?.[1]?.trim().toLowerCase() ?? null;
}

export function agentProgramOf(
  model: string,
  { agents = {} }: { agents?: Record<string, AgentProgram> },
) {
  const name = agentNameOf(model);
  return name !== null && Object.hasOwn(agents, name) ? agents[name] : undefined;
}

export function isAgent(model: string): boolean {
  return agentNameOf(model) !== null;
}
