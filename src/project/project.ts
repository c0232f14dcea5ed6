import type { Hook } from '../../machines/shared/hooks.ts';
import { withRootedPaths } from '../policy/paths.ts';
import { parseRule } from '../policy/rule.ts';
import { loadSettingsFiles, type SettingsFile } from './claude-settings.ts';
import { type Config, configFileSchema } from './config.ts';
import { withoutDenied } from './denied-files.ts';
import type { ProjectFiles } from './files.ts';
import { loadHooks } from './hooks.ts';
import { loadInstructions } from './instructions.ts';
import { loadMcpServers, type McpServer } from './mcp/servers.ts';
import { mcpNamePart } from './mcp/tool-shape.ts';
import { loadUserRules, type UserRule } from './nested-instructions.ts';
import { readJson, type Warn } from './reading.ts';
import { loadRoles, type Role } from './roles.ts';
import { listSkills } from './skills.ts';

/** What a repository says about how agents should work in it. See `trust.ts` before acting on it. */
export interface Project {
  instructions: string;
  /** The user's own instructions for some files. */
  userRules: UserRule[];
  roles: Role[];
  config: Config;
  /** Of the code that `config.protocol` names, as it is in the working tree. */
  protocolDigest?: string;
  mcpServers: Record<string, McpServer>;
  settingsFiles: SettingsFile[];
  hooks: Hook[];
  /** What was left out and why, one line each, for the user. */
  warnings: string[];
}

/** What else a project is read with. */
export interface ProjectContext {
  /** Where Claude Code's settings are read. By default, with the other files. */
  settings?: ProjectFiles;
  /** The files of the base commit. Without them there are no hooks. */
  committed?: ProjectFiles | undefined;
  /** The deny rules of the flags. */
  deny?: string[] | undefined;
  /** Where the checkout and the user's home are, for rules that start outside the first. */
  root?: string;
  home?: string | undefined;
}

export async function loadProject(
  files: ProjectFiles,
  folder = '.',
  { settings = files, committed, deny: flagged = [], root, home }: ProjectContext = {},
): Promise<Project> {
  const warnings = new Set<string>();
  const warn = (warning: string) => void warnings.add(warning);

  const config = (await readJson(files, 'partitur.json', configFileSchema)) ?? {};
  const settingsFiles = await loadSettingsFiles(settings, warn);
  const deny = [...(config.deny ?? []), ...flagged, ...settingsFiles.flatMap((file) => file.deny)];

  const rooted = root ? withRootedPaths(deny, root, home) : deny;
  const readable = withoutDenied(files, rooted, { root, home });
  const texts = [await loadInstructions(readable, warn, folder), await listSkills(readable, warn)];

  return {
    instructions: texts.filter(Boolean).join('\n\n'),
    userRules: await loadUserRules(readable, warn),
    roles: await loadRoles(readable, warn),
    config,
    mcpServers: inUse(await loadMcpServers(files, warn), settingsFiles, deny, warn),
    settingsFiles,
    hooks:
      committed && settingsFiles.length > 0 ? await loadHooks(committed, settingsFiles, warn) : [],
    warnings: [...warnings],
  };
}

/** A server that no agent could call is not started. */
function inUse(
  servers: Record<string, McpServer>,
  settingsFiles: SettingsFile[],
  deny: string[],
  warn: Warn,
): Record<string, McpServer> {
  const used = Object.entries(servers).filter(([name]) => {
    const whole = ['mcp__*', `mcp__${mcpNamePart(name).toLowerCase()}`];
    const cause =
      settingsFiles.find((file) => file.disabledServers.includes(name))?.path ??
      deny.map(parseRule).find((rule) => rule.scope === 'mcp' && whole.includes(rule.name))?.text;

    if (cause) warn(`The MCP server "${name}" is not started, since ${cause} turns it off.`);
    return !cause;
  });
  return Object.fromEntries(used);
}
