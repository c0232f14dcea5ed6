import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import type { ToolOutput } from '../../machines/shared/calls.ts';
import { isSameSecret } from '../http/same-secret.ts';
import type { StoredTool } from '../model/profile.ts';

export const TEAM_SERVER = 'team';
export const TEAM_PATH = '/mcp';

export interface TeamTools {
  /** Made for one prompt of one teammate, so whoever has it is that teammate. */
  secret: string;
  tools: StoredTool[];
  call(name: string, input: Record<string, unknown>): Promise<ToolOutput>;
}

function mcpServer({ tools, call }: TeamTools): Server {
  const server = new Server({ name: TEAM_SERVER, version: '1' }, { capabilities: { tools: {} } });

  server.setRequestHandler('tools/list', () => ({
    tools: tools.map(({ input_schema, ...tool }) => ({
      ...tool,
      inputSchema: { ...input_schema, type: 'object' as const },
      // Claude Code would hide it behind a search.
      _meta: { 'anthropic/alwaysLoad': true },
    })),
  }));
  server.setRequestHandler('tools/call', async ({ params }) => {
    const { text, isError } = await call(params.name, params.arguments ?? {});
    return { content: [{ type: 'text', text }], isError };
  });
  return server;
}

/** The one port that an agent program can reach: the team's tools, and at any other path the meter. */
export async function serveProgram(team: TeamTools, meter: RequestListener | null) {
  const mcp = createMcpHandler(() => mcpServer(team));
  const toTeam = getRequestListener((request) => mcp.fetch(request), {
    overrideGlobalObjects: false,
  });

  const server = createServer((request, response) => {
    const isForTheTeam = request.url === TEAM_PATH;

    if (!isForTheTeam && meter) meter(request, response);
    else if (!isForTheTeam) response.writeHead(404).end();
    else if (isSameSecret(request.headers.authorization, `Bearer ${team.secret}`)) {
      void toTeam(request, response);
    } else response.writeHead(403).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await mcp.close();
    },
  };
}
