import * as z from 'zod';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { ProjectFiles } from '../files.ts';
import { checked, readJson, skippingRefusedLinks, type Warn } from '../reading.ts';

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
    .enum(['http', 'streamable-http'])
    .optional()
    .transform((): 'http' => 'http'),
  url: z.string().min(1),
  headers: strings.optional(),
});
const fileSchema = z.object({
  mcpServers: z.record(
    z.string().min(1),
    z.looseObject({ type: z.string().optional(), disabled: z.boolean().optional() }),
  ),
});

export type StdioServer = z.output<typeof stdioSchema>;
export type HttpServer = z.output<typeof httpSchema>;

/** A server as `.mcp.json` has it. Its variables are unexpanded, so it is safe to show and store. */
export type McpServer = StdioServer | HttpServer;

export async function loadMcpServers(
  files: ProjectFiles,
  warn: Warn,
): Promise<Record<string, McpServer>> {
  const file = await skippingRefusedLinks(readJson(files, FILE, fileSchema), warn);
  const entries = Object.entries(file?.mcpServers ?? {}).filter(([, entry]) => !entry.disabled);
  if (entries.length > MAX_SERVERS) {
    throw new UsageError(`${FILE} has more than ${MAX_SERVERS} servers. Remove unused ones.`, {
      code: 'INVALID_PROJECT',
    });
  }

  const servers: Record<string, McpServer> = {};
  for (const [name, entry] of entries) {
    const source = `${FILE}: mcpServers.${name}`;
    const type = entry.type ?? (entry.url === undefined ? 'stdio' : 'http');

    if (type === 'sse' || type === 'ws') {
      warn(`${source}: type: only "stdio" and "http" are supported, so it was left out.`);
    } else {
      servers[name] = checked<McpServer>(
        source,
        type === 'stdio' ? stdioSchema : httpSchema,
        entry,
      );
    }
  }
  return servers;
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
