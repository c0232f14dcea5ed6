// A small MCP server that ignores the end of its input and keeps a child, as careless ones do.
import { spawn } from 'node:child_process';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const child = spawn('sleep', ['60']);
const say = (text) => ({ content: [{ type: 'text', text }] });

const tools = {
  about: () =>
    say(JSON.stringify({ pids: [process.pid, child.pid], env: process.env, argv: process.argv })),
  'a.b': () => say('dot'),
  a_b: () => say('underscore'),
  ['long'.repeat(20)]: ({ times }) => say('x'.repeat(times)),
  refuse: () => ({ content: [], isError: true }),
  hang: () => new Promise(() => {}),
  crash: () => process.exit(1),
};

const listed = Object.keys(tools).map((name) => ({
  name,
  inputSchema: { properties: { times: {}, 'odd[name]': {} }, anyOf: [{ required: ['times'] }] },
}));

const server = new Server({ name: 'sample', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
  params?.cursor ? { tools: listed.slice(2) } : { tools: listed.slice(0, 2), nextCursor: 'more' },
);
server.setRequestHandler(CallToolRequestSchema, ({ params }) =>
  tools[params.name](params.arguments),
);
await server.connect(new StdioServerTransport());
