import { expect, test } from 'vitest';
import { call, inTurn, read } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

/** The header of a PNG file, which is all that is looked at. */
function png(width, height, padding = 0) {
  const bytes = Buffer.alloc(33 + padding);
  Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex').copy(bytes);
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return bytes;
}

const SERVER = `
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'eye', version: '1' } },
    'tools/list': { tools: [{ name: 'look', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }] },
    'tools/call': { content: [{ type: 'image', mimeType: 'image/jpeg', data: '${png(3, 4).toString('base64')}' }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No.' } }) }));
});`;

const FILES = {
  'logo.txt': png(2, 1),
  'wide.png': png(9_000, 1),
  'heavy.png': png(2, 1, 4_000_000),
  '.mcp.json': JSON.stringify({
    mcpServers: { eye: { command: process.execPath, args: ['-e', SERVER] } },
  }),
};

const resultsOf = ({ body }) =>
  body.messages
    .flatMap(({ content }) => content)
    .filter(({ type }) => type === 'tool_result')
    .map(({ content }) => content);
const shown = (bytes) => ({ source: { media_type: 'image/png', data: bytes.toString('base64') } });
const saying = (words) => ({ text: expect.stringContaining(words) });

test('a model that can see gets images from files and MCP results, after a resume too', async () => {
  const reads = [read('logo.txt'), read('wide.png'), read('heavy.png'), call('mcp__eye__look')];
  const team = await stage(
    {
      members: ['ann'],
      tasks: {
        a: {
          script: [
            reads,
            read('.mcp.json'),
            inTurn({ status: 401 }, call('complete_task', { result: 'Seen.' })),
          ],
        },
      },
    },
    FILES,
  );
  await team.run({ team: 1, allow: ['mcp__eye__look'] }, { trust: true });
  await (await team.resume()).ended;

  expect(
    resultsOf(team.model.requests.findLast(({ who }) => who === 'ann')).slice(0, 4),
  ).toMatchObject([
    [saying('PNG image of 2×1'), shown(FILES['logo.txt'])],
    [saying('too large to show')],
    [saying('too large to show')],
    [saying('3×4'), shown(png(3, 4))],
  ]);
});

test('any other model is told that an image was left out', async () => {
  const team = await stage({ study: [read('logo.txt')] }, { 'logo.txt': png(2, 1) });
  await team.run({ leadModel: 'local' });

  expect(resultsOf(team.model.requests[1])).toMatchObject([[saying('not known to take images')]]);
});
