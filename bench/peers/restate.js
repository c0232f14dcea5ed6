// The bare SDK's loop on Restate, with two durable steps a turn. It starts a server of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http2';
import { createRequire } from 'node:module';
import { setTimeout } from 'node:timers/promises';
import Anthropic from '@anthropic-ai/sdk';
import { createEndpointHandler, service } from '@restatedev/restate-sdk';

const [agents, state] = process.argv.slice(2);

// The benchmark gives it a network of its own, so the default ports are free.
const [INGRESS, ADMIN] = ['http://127.0.0.1:8080', 'http://127.0.0.1:9070'];
const SERVER = `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`;

const client = new Anthropic();
const tools = [
  { name: 'read_file', input_schema: { type: 'object', properties: { path: { type: 'string' } } } },
];

async function work(context) {
  const messages = [{ role: 'user', content: 'Read the files.' }];
  const request = { model: 'claude-sonnet-5-6', max_tokens: 32_000, tools, messages };
  const ask = async () => (await client.messages.stream(request).finalMessage()).content;

  for (;;) {
    const content = await context.run('model', ask);
    const call = content.find(({ type }) => type === 'tool_use');
    if (!call) return;

    const text = await context.run('tool', () => readFile(call.input.path, 'utf8'));
    const result = { type: 'tool_result', tool_use_id: call.id, content: text };
    messages.push({ role: 'assistant', content }, { role: 'user', content: [result] });
  }
}

async function post(url, body) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url}: ${await response.text()}`);
}

async function onceReady(request) {
  for (const deadline = Date.now() + 60_000; ; await setTimeout(20)) {
    try {
      return await request();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

const server = spawn(createRequire(import.meta.url).resolve(SERVER), ['--base-dir', state], {
  stdio: 'ignore',
  env: {
    RESTATE_DISABLE_TELEMETRY: 'true',
    RESTATE_BIND_IP: '127.0.0.1',
    RESTATE_DEFAULT_NUM_PARTITIONS: '4',
    RESTATE_LISTEN_MODE: 'tcp',
  },
});

const services = [service({ name: 'agent', handlers: { work, ping: async () => {} } })];
const endpoint = createServer(createEndpointHandler({ services, logger() {} }));
await once(endpoint.listen(0, '127.0.0.1'), 'listening');

const uri = `http://127.0.0.1:${endpoint.address().port}`;
await onceReady(() => post(`${ADMIN}/deployments`, { uri }));

// Every partition has a leader before the first step is timed.
const each = (length, request) => Promise.all(Array.from({ length }, request));
await each(32, () => onceReady(() => post(`${INGRESS}/agent/ping`, {})));
await each(Number(agents), () => post(`${INGRESS}/agent/work`, {}));

const [, peakKiB] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'));
appendFileSync(process.env.PEAK_MEMORY_FILE, `${peakKiB}\n`);

server.kill('SIGKILL');
await once(server, 'exit');
process.exit();
