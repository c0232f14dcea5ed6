// An MCP server that refuses the handshake of versions before 2026-07-28.
import { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const at = {
  type: 'array',
  items: [{ type: 'number' }, { type: 'float' }],
  additionalItems: false,
};
const say = { type: 'string' };

export function sampleServer() {
  const server = new Server(
    { name: 'sample', version: '1' },
    { capabilities: { tools: {} }, instructions: 'Count first.' },
  );

  server.setRequestHandler('tools/list', () => ({
    tools: [
      { name: 'count', inputSchema: { type: 'object', properties: { say } } },
      { name: 'move', inputSchema: { type: 'object', properties: { at } } },
    ],
  }));
  server.setRequestHandler('tools/call', ({ params }) => ({
    content: [{ type: 'text', text: params.arguments.say }],
    structuredContent: { rows: 2 },
  }));
  return server;
}

if (process.argv[2] === 'serve') {
  console.log('A line that is no message.\n{}');
  serveStdio(sampleServer, { legacy: 'reject' });
}
