import { stripVTControlCharacters } from 'node:util';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { messageOf } from '../../../machines/shared/errors.ts';
import { clip, headline, listOf } from '../../../machines/shared/text.ts';
import type { Warn } from '../reading.ts';
import { modernSchema } from './dialect.ts';
import { expandVariables, type McpServer } from './servers.ts';
import type { ListedTool, McpSession } from './session.ts';
import { apiName, apiSchema, type ObjectSchema } from './tool-shape.ts';

export interface McpTool {
  name: string;
  description: string;
  input_schema: ObjectSchema;
  server: { name: string; instructions: string };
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
  warn?: Warn | undefined;
}

const START_TIMEOUT_MS = 30_000;
const MAX_DESCRIPTION_CHARACTERS = 4000;

/** Starts the servers, and warns of each that cannot start. Pass only servers that the user trusts. */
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

  const started = members.map(async (member) => ({
    ...member,
    listed: await start(member, options),
  }));
  return { tools: toolsOf(await Promise.all(started), options.warn), close };
}

interface Member {
  name: string;
  server: McpServer;
  session: McpSession;
}

async function start(
  { name, server, session }: Member,
  { startTimeoutMs = START_TIMEOUT_MS, cwd, env, warn }: McpOptions,
): Promise<ListedTool[]> {
  const timeout = new Promise<never>((_, reject) => {
    const late = new Error(`it did not answer within ${startTimeoutMs / 1000} s`);
    setTimeout(reject, startTimeoutMs, late).unref();
  });
  timeout.catch(() => {});

  try {
    return await Promise.race([session.open(expandVariables(server, env), { cwd, env }), timeout]);
  } catch (error) {
    const detail = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
    const cause = headline(messageOf(error) + detail, 300);
    const advice = `The MCP server "${name}" cannot start: ${cause}. The run goes without it. Mend or remove its entry in .mcp.json.`;
    warn?.(stripVTControlCharacters(`${advice}\n${session.stderr()}`).trim());
    await session.close();
    return [];
  }
}

function toolsOf(members: (Member & { listed: ListedTool[] })[], warn?: Warn): McpTool[] {
  const tools = new Map<string, McpTool>();

  for (const { name: server, session, listed } of members) {
    const instructions = clip(session.instructions(), MAX_DESCRIPTION_CHARACTERS);

    for (const tool of listed.toSorted(byName)) {
      const name = apiName(`mcp__${server}__${tool.name}`, tools);
      const dropped = new Set<string>();
      const schema = modernSchema(tool.inputSchema, (keyword) => dropped.add(keyword));
      if (dropped.size > 0) {
        warn?.(
          `The schema of ${name} is not valid, so agents see it without: ${listOf([...dropped])}.`,
        );
      }

      tools.set(name, {
        name,
        description: clip(tool.description || tool.name, MAX_DESCRIPTION_CHARACTERS),
        server: { name: server, instructions },
        input_schema: apiSchema(schema),
        call: (input, signal) => session.call(tool, input, signal),
      });
    }
  }
  return [...tools.values()];
}

function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1;
}
