import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect as dial } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createMessagesModel } from '../../src/model/providers/messages-api/model.ts';
import { connect, conversationOf, KEY } from './harness.ts';

test('calls go through the proxy that the environment names, but not to loopback', async () => {
  const { server, ask } = await connect(() => 'Hello.');
  const tunnels = [];
  const proxy = createServer().on('connect', (request, client) => {
    tunnels.push(request.url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    const upstream = dial(Number(new URL(server.url).port), '127.0.0.1');
    client.pipe(upstream).pipe(client);
    onTestFinished(() => [client, upstream].forEach((socket) => void socket.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    proxy.close();
    vi.unstubAllEnvs();
  });
  vi.stubEnv('http_proxy', `127.0.0.1:${proxy.address().port}`);
  vi.stubEnv('no_proxy', '');

  const remote = createMessagesModel({
    apiKey: KEY,
    baseURL: 'http://model.invalid:81',
    idleTimeoutMs: 30_000,
  });
  const request = { model: 'claude-sonnet-5-6', maxTokens: 1000, conversation: conversationOf() };
  const outcomes = [await remote.call(request, new AbortController().signal), await ask()];

  for (const { content } of outcomes) expect(content.at(-1).text).toBe('Hello.');
  expect(tunnels).toEqual(['model.invalid:81']);
});
