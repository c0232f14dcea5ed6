import type { Effort } from './model.ts';

/** Which workspace and MCP tools a role may use. `mcp__server__*` stands for all of a server's. */
export interface ToolLimits {
  /** Null when the role file sets no limit. */
  tools: string[] | null;
  /** MCP tools that are withheld although a wildcard in `tools` covers them. */
  withheldTools?: string[];
}

/** A role file's part in a run. */
export interface Role extends ToolLimits {
  prompt: string;
  model?: string;
  effort?: Effort;
}

/** Whether a role may use a workspace or MCP tool. Team tools are not a role's to limit. */
export function roleAllows({ tools, withheldTools = [] }: ToolLimits, tool: string): boolean {
  return (tools === null || covers(tools, tool)) && !covers(withheldTools, tool);
}

export function covers(patterns: string[], tool: string): boolean {
  return patterns.some((pattern) =>
    pattern.endsWith('*') ? tool.startsWith(pattern.slice(0, -1)) : tool === pattern,
  );
}
