// biome-ignore-all lint/suspicious/noTemplateCurlyInString: .mcp.json writes variables this way.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { connectMcp } from '../../src/project/mcp/connect.ts';
import { modernSchema } from '../../src/project/mcp/dialect.ts';
import { fromMcp } from '../../src/tools/custom.ts';
import { Toolbox } from '../../src/tools/toolbox.ts';
import { scratch, startProcess } from '../store/support.ts';
import { sampleServer } from './mcp-modern.mjs';
import { load } from './support.ts';

const SAMPLE = {
  type: 'stdio',
  command: process.execPath,
  args: [join(import.meta.dirname, 'mcp-server.mjs')],
};
const ENV = { PATH: process.env.PATH, ANTHROPIC_API_KEY: 'dummy', TOKEN: 'a $b', OTHER: 'private' };

const serversIn = (mcpServers) => load({ '.mcp.json': JSON.stringify({ mcpServers }) });

async function connect(servers, options) {
  const { mcpServers } = await serversIn(servers);
  const connection = await connectMcp(mcpServers, { cwd: scratch(), env: ENV, ...options });
  onTestFinished(() => connection.close());

  const call = (name, input = {}, signal = new AbortController().signal) =>
    connection.tools.find((tool) => tool.name.startsWith(`mcp__s__${name}`)).call(input, signal);
  return { ...connection, call };
}

function living(pids) {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', pids.join()], { encoding: 'utf8' });
  return stdout.split('\n').filter((state) => /^\s*[^Z\s]/.test(state)).length;
}

test('tools are valid for the API, and every outcome of a call is a bounded result', async () => {
  const { tools, call } = await connect({ s: SAMPLE });

  expect(new Set(tools.map(({ name }) => name)).size).toBe(7);
  for (const { name, input_schema } of tools) {
    expect(name).toMatch(/^mcp__s__[\w-]{1,56}$/);
    expect(input_schema).toEqual({
      type: 'object',
      properties: { times: {} },
      additionalProperties: true,
      description: expect.stringMatching(/anyOf.*odd\[name]/),
    });
  }

  expect(await call('a_b')).toEqual({ text: 'dot', isError: false });
  expect(await call('a_b_')).toEqual({ text: 'underscore', isError: false });
  expect((await call('long', { times: 1e6 })).text.length).toBeLessThan(30_100);
  expect(await call('refuse')).toEqual({ text: '(no output)', isError: true });
  expect(await call('hang', {}, AbortSignal.timeout(10))).toMatchObject({ isError: true });
  expect(await call('crash')).toMatchObject({ isError: true });
  expect(await call('about')).toMatchObject({ isError: true });
});

test('a server gets the variables that it names and no others, and ends with its children', async () => {
  const { call, close } = await connect({
    s: { ...SAMPLE, args: [...SAMPLE.args, '${TOKEN}'], env: { MODE: '${UNSET:-plain}' } },
  });

  const { env, argv, pids } = JSON.parse((await call('about')).text);
  expect([argv.at(-1), env.MODE]).toEqual(['a $b', 'plain']);
  expect(JSON.stringify(env)).not.toMatch(/dummy|private/);
  expect(living(pids)).toBe(2);

  await close();
  await expect.poll(() => living(pids)).toBe(0);
});

test('no server outlives a runtime that is killed', async () => {
  const runtime = startProcess(`
    import { connectMcp } from './src/project/mcp/connect.ts';
    const { tools } = await connectMcp({ s: ${JSON.stringify(SAMPLE)} }, { cwd: '.', env: process.env });
    const about = tools.find(({ name }) => name === 'mcp__s__about');
    console.log((await about.call({}, new AbortController().signal)).text);`);
  const { pids } = JSON.parse(await runtime.nextLine());
  expect(living(pids)).toBe(2);

  await runtime.kill();

  await expect.poll(() => living(pids), { timeout: 10_000 }).toBe(0);
});

test('an HTTP server is reached with its headers', async () => {
  const http = createServer(async (request, response) => {
    const server = new McpServer({ name: 'sample', version: '1' });
    server.registerTool('who', {}, () => ({
      content: [{ type: 'text', text: request.headers.authorization }],
    }));
    const transport = new StreamableHTTPServerTransport({});
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void http.close().closeAllConnections());

  const url = `http://127.0.0.1:${http.address().port}`;
  const { call } = await connect({ s: { url, headers: { Authorization: 'Bearer ${TOKEN}' } } });

  expect(await call('who')).toEqual({ text: 'Bearer a $b', isError: false });
});

test('an HTTP session that the server has dropped is renewed, and ended on close', async () => {
  const sessions = new Map();
  const http = createServer(async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id) {
      return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    }

    const server = new McpServer({ name: 'sample', version: '1' });
    server.registerTool('ping', {}, () => ({ content: [{ type: 'text', text: 'pong' }] }));
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (session) => void sessions.set(session, transport),
      onsessionclosed: (session) => void sessions.delete(session),
    });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void http.close().closeAllConnections());
  const { call, close } = await connect({ s: { url: `http://127.0.0.1:${http.address().port}` } });

  sessions.clear();
  expect(await call('ping')).toEqual({ text: 'pong', isError: false });

  await close();
  await expect.poll(() => sessions.size).toBe(0);
});

test.each(
  [
    [{ command: 'no-such-program' }, /no-such-program.*not found/],
    [{ command: 'sh', args: ['-c', 'echo bad token >&2; exit 1'] }, /bad token/],
    [{ command: 'sh', args: ['-c', 'cat >/dev/null'] }, /did not answer/, { startTimeoutMs: 50 }],
    [{ command: 'true' }, /Cannot run it in/, { cwd: '/no/such/folder' }],
    [{ command: '${UNSET}' }, /UNSET is not set/],
    [{ command: 'true', env: { KEY: '${ANTHROPIC_API_KEY}' } }, /asks for ANTHROPIC_API_KEY/],
    [{ url: 'not a url' }, /Invalid URL/],
  ].map(([server, cause, options = {}]) => ({ server, cause, options })),
)(
  'a server that cannot start is left out, and named with the cause: $cause',
  async ({ server, cause, options }) => {
    const warnings = [];
    const warn = (warning) => warnings.push(warning);
    const { tools } = await connect({ s: server }, { ...options, warn });

    expect(tools).toEqual([]);
    expect(warnings).toEqual([expect.stringContaining('The MCP server "s" cannot start')]);
    expect(warnings[0]).toMatch(cause);
  },
);

test('a wrong entry is left out with file, field and cause', async () => {
  const { mcpServers, warnings } = await serversIn({ s: { command: 'x', args: 'y' }, ok: SAMPLE });

  expect(Object.keys(mcpServers)).toEqual(['ok']);
  expect(warnings.join()).toContain('.mcp.json: mcpServers.s: args: must be a list');
});

test.each(['{ "notes": { "command": "x" } }', '{ // none\n}', '[]'])(
  'the file %j is left out with a warning',
  async (text) => {
    expect(await load({ '.mcp.json': text })).toMatchObject({
      mcpServers: {},
      warnings: [expect.stringContaining('.mcp.json')],
    });
  },
);

test('disabled servers are left out, and unsupported ones with a warning', async () => {
  const project = await serversIn({ off: { command: 'x', disabled: true }, old: { type: 'sse' } });

  expect(project.mcpServers).toEqual({});
  expect(project.warnings).toEqual([expect.stringContaining('mcpServers.old')]);
});

const MODERN = {
  command: process.execPath,
  args: [join(import.meta.dirname, 'mcp-modern.mjs'), 'serve'],
};

async function modernHttp() {
  const { fetch } = createMcpHandler(sampleServer, { legacy: 'reject' });
  const http = serve({
    fetch: (request) => fetch(request),
    port: 0,
    hostname: '127.0.0.1',
    overrideGlobalObjects: false,
  });
  await once(http, 'listening');
  onTestFinished(() => void http.close().closeAllConnections());
  return { url: `http://127.0.0.1:${http.address().port}` };
}

test.each([
  ['stdio', () => MODERN],
  ['HTTP', modernHttp],
])(
  'a server on %s that speaks only 2026-07-28 gives its instructions and data',
  async (_, start) => {
    const { tools, call } = await connect({ s: await start() });

    const offered = new Toolbox(tools.map(fromMcp)).offeredTo('teammate').slice(-2);
    expect(offered.map(({ description }) => description.includes('Count first.'))).toEqual([
      true,
      false,
    ]);
    expect((await call('count', { say: 'Found some.' })).text).toBe('Found some.\n{"rows":2}');
    expect((await call('count', { say: '{ "rows": 2 }' })).text).toBe('{ "rows": 2 }');
  },
);

test('a tuple is converted, and a tool whose schema loses a part is named', async () => {
  const warnings = [];
  const { tools } = await connect({ s: MODERN }, { warn: (text) => warnings.push(text) });

  expect(tools[1].input_schema.properties).toEqual({
    at: { type: 'array', prefixItems: [{ type: 'number' }, {}], items: false },
  });
  expect(warnings).toEqual([expect.stringMatching(/mcp__s__move.*without: type/)]);
});

test.each([
  [
    { minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false },
    { exclusiveMinimum: 0, maximum: 9 },
  ],
  [{ anyOf: [{ items: { items: [true] } }] }, { anyOf: [{ items: { prefixItems: [true] } }] }],
  [{ $ref: '#/properties/at/items/0' }, { $ref: '#/properties/at/prefixItems/0' }],
  [
    { properties: { items: { required: true }, type: 'string' } },
    { properties: { items: {}, type: {} } },
  ],
  [{ default: { items: [1] } }, { default: { items: [1] } }],
])('the schema %j becomes %j', (older, newer) => {
  expect(modernSchema(older, () => {})).toStrictEqual(newer);
});
