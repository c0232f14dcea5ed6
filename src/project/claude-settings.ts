import * as z from 'zod';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import { listOf } from '../../machines/shared/text.ts';
import { faultIn } from '../policy/pattern.ts';
import { parseRule } from '../policy/rule.ts';
import type { ProjectFiles } from './files.ts';
import { readJson, type Warn } from './reading.ts';
import { isUsers, USER_FOLDER } from './user-files.ts';

export const PROJECT_SETTINGS = '.claude/settings.json';
export const LOCAL_SETTINGS = '.claude/settings.local.json';
const USER_SETTINGS = `${USER_FOLDER}/settings.json`;

/** One of Claude Code's settings files, with its rules in Partitur's spelling. */
export interface SettingsFile {
  path: string;
  deny: string[];
  /** The tools that it denies whole, where no rule of ours says that. */
  deniedTools: string[];
  ask: string[];
  allow: string[];
  disabledServers: string[];
  disablesHooks: boolean | undefined;
  /** As the file has them. Only those of the base commit run. */
  hooks: unknown;
  /** The settings and rules that mean nothing here, and leave nothing open. */
  unused: string[];
}

const rules = z.array(z.string(), 'must be a list of rules').nullish();

const fileSchema = z.looseObject({
  permissions: z.looseObject({ deny: rules, ask: rules, allow: rules }).nullish(),
  disabledMcpjsonServers: z.array(z.string()).catch([]),
  disableAllHooks: z.boolean().optional().catch(undefined),
});

const RULE = /^([\w*.-]+)\s*(?:\((.*)\))?$/s;

/** Claude Code holds all its file tools to the rules for `Read` and `Edit`. */
const PATH_RULES = new Map([
  ...['read', 'glob', 'grep', 'ls'].map((tool) => [tool, 'Read'] as const),
  ...['edit', 'multiedit', 'write', 'notebookedit'].map((tool) => [tool, 'Edit'] as const),
]);

const WHOLE_TOOLS = new Map([
  ['Write', 'write_file'],
  ['Glob', 'glob'],
  ['Grep', 'grep'],
]);

/** The user's, the project's and the local file, of those that exist. A broken one stops a run. */
export async function loadSettingsFiles(files: ProjectFiles, warn: Warn): Promise<SettingsFile[]> {
  const loaded: SettingsFile[] = [];

  for (const path of [
    ...(files.hasUsers ? [USER_SETTINGS] : []),
    PROJECT_SETTINGS,
    LOCAL_SETTINGS,
  ]) {
    const content = await readJson(files, path, fileSchema).catch((error) => {
      const message = `${messageOf(error)}\nIt may hold deny rules, so no run starts without it.`;
      throw error instanceof UsageError ? new UsageError(message, { code: error.code }) : error;
    });
    if (content) loaded.push(settingsFile(path, content, warn));
  }
  return loaded;
}

function settingsFile(path: string, content: z.output<typeof fileSchema>, warn: Warn) {
  const {
    permissions,
    disabledMcpjsonServers,
    disableAllHooks,
    hooks,
    $schema: _,
    ...others
  } = content;
  const { deny, ask, allow, ...modes } = permissions ?? {};
  const unused = [...Object.keys(others), ...Object.keys(modes).map((key) => `permissions.${key}`)];

  const translate = (list: 'deny' | 'ask' | 'allow', written: string[]) => {
    const lost: string[] = [];
    const kept = written.flatMap((text) => {
      const rule = ourRule(text.trim(), list, path);
      if (rule === 'needless' || (rule === 'unsupported' && list === 'allow')) {
        unused.push(`${list} ${text}`);
      } else if (rule === 'unsupported') {
        lost.push(text);
      } else {
        return rule.text;
      }
      return [];
    });

    if (lost.length > 0) warn(`Not supported: ${path}: these ${list} rules: ${listOf(lost)}.`);
    return [...new Set(kept)];
  };

  return {
    path,
    deny: translate('deny', deny?.filter((text) => !WHOLE_TOOLS.has(text)) ?? []),
    deniedTools: deny?.flatMap((text) => WHOLE_TOOLS.get(text) ?? []) ?? [],
    ask: translate('ask', ask ?? []),
    allow: translate('allow', allow ?? []),
    disabledServers: disabledMcpjsonServers,
    disablesHooks: disableAllHooks,
    hooks,
    unused,
  };
}

/** A rule is needless if agents lack its tool, or have what it allows anyway. */
function ourRule(text: string, list: 'deny' | 'ask' | 'allow', source: string) {
  const [, name = '', written] = RULE.exec(text) ?? [];
  const tool = name.toLowerCase();
  const pattern = written?.trim() || undefined;
  const kind = PATH_RULES.get(tool);

  if (kind) {
    if (list === 'allow' || (!pattern && tool !== kind.toLowerCase() && list === 'deny')) {
      return 'needless';
    }
    if (list === 'ask') return 'unsupported';

    // One slash is the settings' own place, which for the user's is their folder.
    const glob = isUsers(source) ? pattern?.replace(/^\/(?!\/)/, `${USER_FOLDER}/`) : pattern;
    return parsed(glob ? `${kind}(${glob})` : kind);
  }
  if (tool === 'bash') {
    if (!pattern) return parsed('Bash');
    return parsed(`${faultIn(pattern) && list !== 'allow' ? 'Script' : 'Bash'}(${pattern})`);
  }
  if (tool.startsWith('mcp__')) return parsed(text);
  return /^[A-Z][A-Za-z]+$/.test(name) ? 'needless' : 'unsupported';
}

function parsed(text: string): { text: string } | 'unsupported' {
  try {
    return parseRule(text);
  } catch {
    return 'unsupported';
  }
}
