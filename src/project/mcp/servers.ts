import * as z from 'zod';
import type { ProjectFiles } from '../files.ts';
import { checked, readJson, skippingFaults, type Warn } from '../reading.ts';

const FILE = '.mcp.json';
const MAX_SERVERS = 50;

const strings = z.record(z.string(), z.string());
const stdioSchema = z.object({
  type: z.literal('stdio').default('stdio'),
  command: z.string('give the program to run, or a "url"').min(1),
  args: z.array(z.string()).optional(),
  env: strings.optional(),
});
const httpSchema = z.object({
  type: z
    .enum(['http', 'streamable-http'], 'only "stdio" and "http" are supported')
    .optional()
    .transform((): 'http' => 'http'),
  url: z.string().min(1),
  headers: strings.optional(),
});
const entrySchema = z.looseObject({
  type: z.string().optional(),
  disabled: z.boolean().optional(),
});
const fileSchema = z.object({
  mcpServers: z.record(z.string().min(1), z.unknown(), 'list the servers under this key'),
});

export type StdioServer = z.output<typeof stdioSchema>;
export type HttpServer = z.output<typeof httpSchema>;

/** A server as `.mcp.json` has it. Its variables are unexpanded, so it is safe to show and store. */
export type McpServer = StdioServer | HttpServer;

/** This is read before the user trusts it, so no fault in it stops a run. */
export async function loadMcpServers(
  files: ProjectFiles,
  warn: Warn,
): Promise<Record<string, McpServer>> {
  const file = await skippingFaults(readJson(files, FILE, fileSchema), warn);

  const servers: [string, McpServer][] = [];
  for (const [name, entry] of Object.entries(file?.mcpServers ?? {})) {
    const server = await skippingFaults(serverOf(`${FILE}: mcpServers.${name}`, entry), warn);
    if (server) servers.push([name, server]);
  }

  const [extra] = servers[MAX_SERVERS] ?? [];
  if (extra) warn(`${FILE} has over ${MAX_SERVERS} servers. ${extra} and the rest were left out.`);
  return Object.fromEntries(servers.slice(0, MAX_SERVERS));
}

async function serverOf(source: string, written: unknown): Promise<McpServer | undefined> {
  const entry = checked(source, entrySchema, written);
  if (entry.disabled) return undefined;

  const isLocal = entry.type ? entry.type === 'stdio' : entry.url === undefined;
  return checked<McpServer>(source, isLocal ? stdioSchema : httpSchema, entry);
}

/** Fills in `${NAME}` and `${NAME:-default}`. */
export function expandVariables(server: McpServer, env: NodeJS.ProcessEnv): McpServer {
  const expand = (text: string) =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      if (name.startsWith('ANTHROPIC_')) {
        throw new Error(
          `it asks for ${name}, and no server is given the model provider's settings`,
        );
      }

      const value = fallback === undefined ? env[name] : env[name] || fallback;
      if (value === undefined) throw new Error(`the environment variable ${name} is not set`);
      return value;
    });
  const expandAll = (values: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value)]));

  if (server.type === 'http') {
    return { type: 'http', url: expand(server.url), headers: expandAll(server.headers) };
  }
  return {
    type: 'stdio',
    command: expand(server.command),
    args: server.args?.map(expand),
    env: expandAll(server.env),
  };
}
