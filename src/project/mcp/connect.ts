import { stripVTControlCharacters } from 'node:util';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { messageOf, UsageError } from '../../../machines/shared/errors.ts';
import { clip, headline } from '../../../machines/shared/text.ts';
import { expandVariables, type McpServer } from './servers.ts';
import type { ListedTool, McpSession } from './session.ts';
import { apiName, apiSchema, type ObjectSchema } from './tool-shape.ts';

export interface McpTool {
  name: string;
  description: string;
  input_schema: ObjectSchema;
  /** Failures are results, not rejections. */
  call(input: unknown, signal: AbortSignal): Promise<ToolOutput>;
}

export interface McpConnection {
  /** In an order that depends on their names alone, so that a cached prompt stays valid. */
  tools: McpTool[];
  close(): Promise<void>;
}

export interface McpOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  startTimeoutMs?: number;
}

const START_TIMEOUT_MS = 30_000;
const MAX_DESCRIPTION_CHARACTERS = 4000;

/** Starts all the servers or, with a `UsageError`, none. Pass only servers that the user trusts. */
export async function connectMcp(
  servers: Record<string, McpServer>,
  options: McpOptions,
): Promise<McpConnection> {
  if (Object.keys(servers).length === 0) return { tools: [], close: async () => {} };

  const { McpSession } = await import('./session.ts');
  const members = Object.entries(servers)
    .map(([name, server]) => ({ name, server, session: new McpSession() }))
    .sort(byName);
  const close = async () => void (await Promise.all(members.map(({ session }) => session.close())));

  try {
    const started = members.map(async (member) => ({
      ...member,
      listed: await start(member, options),
    }));
    return { tools: toolsOf(await Promise.all(started)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

interface Member {
  name: string;
  server: McpServer;
  session: McpSession;
}

async function start(
  { name, server, session }: Member,
  { startTimeoutMs = START_TIMEOUT_MS, ...place }: McpOptions,
): Promise<ListedTool[]> {
  const timeout = new Promise<never>((_, reject) => {
    const late = new Error(`it did not answer within ${startTimeoutMs / 1000} s`);
    setTimeout(reject, startTimeoutMs, late).unref();
  });
  timeout.catch(() => {});

  try {
    return await Promise.race([session.open(expandVariables(server, place.env), place), timeout]);
  } catch (error) {
    const detail = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
    const cause = headline(messageOf(error) + detail, 300);
    const advice = `The MCP server "${name}" cannot start: ${cause}. Mend or remove its entry in .mcp.json.`;
    throw new UsageError(stripVTControlCharacters(`${advice}\n${session.stderr()}`).trim(), {
      code: 'ENVIRONMENT',
    });
  }
}

function toolsOf(members: (Member & { listed: ListedTool[] })[]): McpTool[] {
  const tools = new Map<string, McpTool>();

  for (const { name: server, session, listed } of members) {
    for (const tool of listed.toSorted(byName)) {
      const name = apiName(`mcp__${server}__${tool.name}`, tools);
      tools.set(name, {
        name,
        description: clip(tool.description || tool.name, MAX_DESCRIPTION_CHARACTERS),
        input_schema: apiSchema(tool.inputSchema),
        call: (input, signal) => session.call(tool.name, input, signal),
      });
    }
  }
  return [...tools.values()];
}

function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1;
}
