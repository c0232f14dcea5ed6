import { type Config, configSchema } from './config.ts';
import type { ProjectFiles } from './files.ts';
import { loadInstructions } from './instructions.ts';
import { loadMcpServers, type McpServer } from './mcp/servers.ts';
import { readJson } from './reading.ts';
import { loadRoles, type Role } from './roles.ts';
import { listSkills } from './skills.ts';

/** What a repository says about how agents should work in it. See `trust.ts` before acting on it. */
export interface Project {
  instructions: string;
  roles: Role[];
  config: Config;
  /** Of the code that `config.protocol` names, as it is in the working tree. */
  protocolDigest?: string;
  mcpServers: Record<string, McpServer>;
  /** What was left out and why, one line each, for the user. */
  warnings: string[];
}

export async function loadProject(files: ProjectFiles, folder = '.'): Promise<Project> {
  const warnings = new Set<string>();
  const warn = (warning: string) => void warnings.add(warning);

  const texts = [await loadInstructions(files, warn, folder), await listSkills(files, warn)];

  return {
    instructions: texts.filter(Boolean).join('\n\n'),
    roles: await loadRoles(files, warn),
    config: (await readJson(files, 'partitur.json', configSchema)) ?? {},
    mcpServers: await loadMcpServers(files, warn),
    warnings: [...warnings],
  };
}
