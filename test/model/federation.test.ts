import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from './harness.ts';

/** A model whose only credential is a made-up identity, exchanged for tokens on loopback. */
async function federated(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  const config = mkdtempSync(join(tmpdir(), 'partitur-config-'));
  await once(server, 'listening');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
    rmSync(config, { recursive: true });
  });

  for (const name of Object.keys(process.env)) {
    if (name.startsWith('ANTHROPIC_')) vi.stubEnv(name, undefined);
  }
  vi.stubEnv('ANTHROPIC_CONFIG_DIR', config);
  for (const name of ['FEDERATION_RULE_ID', 'ORGANIZATION_ID', 'IDENTITY_TOKEN']) {
    vi.stubEnv(`ANTHROPIC_${name}`, 'dummy');
  }

  const baseURL = `http://127.0.0.1:${server.address().port}`;
  return connect(() => 'Unused.', { apiKey: undefined, baseURL });
}

test('a token that the API refuses is replaced once before a person is needed', async () => {
  const used = [];
  let issued = 0;
  const { ask } = await federated((request, response) => {
    if (request.url === '/v1/messages') {
      used.push(request.headers.authorization);
      return response.writeHead(401).end();
    }
    response.end(JSON.stringify({ access_token: `token-${++issued}`, expires_in: 3_600 }));
  });

  expect((await ask()).fault.kind).toBe('account');
  expect(used).toEqual(['Bearer token-1', 'Bearer token-2']);
});

test('a call can be aborted while its token is being fetched', async () => {
  const controller = new AbortController();
  const { ask } = await federated(() => controller.abort());

  expect((await ask(undefined, { signal: controller.signal })).fault.kind).toBe('aborted');
});
