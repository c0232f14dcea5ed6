import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeFiles } from '../support/repo.ts';

/** A project with no dependencies, whose `npm test` passes. */
export const SUMS = {
  'package.json': '{"scripts": {"test": "node sum.test.js"}}',
  'sum.js': 'exports.sum = (a, b) => a + b;\n',
  'sum.test.js': "require('assert').equal(require('./sum.js').sum(2, 3), 5);\n",
};

/** `node get.js URL` asks the proxy, as a package manager would. `node get.js URL direct` does not. */
export const GET = {
  'get.js': `const [url, direct] = process.argv.slice(2);
    const proxy = !direct && process.env.http_proxy && new URL(process.env.http_proxy);
    const request = proxy ? { host: proxy.hostname, port: proxy.port, path: url } : url;
    require('http').get(request, (reply) => {
      process.exitCode = reply.statusCode === 200 ? 0 : 1;
      reply.pipe(process.stdout);
    });`,
};

/** A service on this machine's loopback that notes the paths that it is asked for. */
export async function service() {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.end('served');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');

  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port, paths };
}

export function writeProgram(folder, name, body) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${body}\n` });
  chmodSync(join(folder, name), 0o755);
}

export const solo = (script, more = {}) => ({
  members: ['ann'],
  tasks: { a: { script } },
  ...more,
});

export const promptOf = ({ model }, who) =>
  JSON.stringify(model.requests.find((request) => request.who === who).body.system);
