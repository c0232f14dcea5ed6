import { covers, type ToolLimits } from '../../machines/shared/roles.ts';
import { apiName, mcpNamePart } from './mcp/tool-shape.ts';
import type { Warn } from './reading.ts';

/** Our tools, by the lower-case names that role files use for them. */
const TOOLS_BY_NAME = new Map([
  ['read', ['read_file']],
  ['glob', ['glob']],
  ['grep', ['grep']],
  ['git_read', ['git_read']],
  ['write', ['write_file']],
  ['edit', ['edit_file']],
  ['multiedit', ['edit_file']],
  ['bash', ['bash', 'bash_output']],
]);

const EVERY_TOOL = [...new Set([...TOOLS_BY_NAME.values()].flat()), 'mcp__*'];

export function toolLimits(
  allowed: string[] | undefined,
  disallowed: string[] | undefined,
  warn: Warn,
): ToolLimits {
  const limited = allowed?.includes('*') ? undefined : allowed;
  if (!limited && !disallowed) return { tools: null };

  // A role gets all of a tool or none of it, and never more than its file meant.
  for (const entry of [...(limited ?? []), ...(disallowed ?? [])]) {
    if (hasPattern(entry) && ourNames(entry).length > 0) {
      warn(
        `a role cannot have part of a tool, so ${entry} gives it none. Use allow and deny rules.`,
      );
    }
  }

  const denied = disallowed?.flatMap(ourNames) ?? [];
  const granted = limited?.filter((entry) => !hasPattern(entry)).flatMap(ourNames) ?? EVERY_TOOL;
  const tools = [...new Set(granted)].filter((tool) => !covers(denied, tool));
  const withheldTools = denied.filter((tool) => covers(tools, tool));

  return withheldTools.length > 0 ? { tools, withheldTools } : { tools };
}

function hasPattern(entry: string): boolean {
  return /\((?!\*\))/.test(entry);
}

function ourNames(entry: string): string[] {
  const name = entry.replace(/\(.*/s, '');
  if (name === '*') return EVERY_TOOL;
  if (!name.startsWith('mcp__')) {
    return TOOLS_BY_NAME.get(name.toLowerCase()) ?? EVERY_TOOL.filter((tool) => tool === name);
  }

  if (name.endsWith('*')) return [`${mcpNamePart(name.slice(0, -1))}*`];
  const isWholeServer = name.split('__').length === 2;
  return [isWholeServer ? `${mcpNamePart(name)}__*` : apiName(name)];
}
