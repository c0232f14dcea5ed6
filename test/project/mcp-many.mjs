// An MCP server with as many tools as its first argument says.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const tools = Array.from({ length: Number(process.argv[2]) }, (_, n) => ({
  name: `tool${n}`,
  description: n === 7 ? 'Finds an invoice.' : `Does job ${n}.`,
  inputSchema: { type: 'object', properties: { count: { type: 'integer' } } },
}));

const server = new Server(
  { name: 'many', version: '1' },
  { capabilities: { tools: {} }, instructions: 'Count first.' },
);
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
  content: [{ type: 'text', text: `${params.name} ${JSON.stringify(params.arguments)}` }],
}));
await server.connect(new StdioServerTransport());
