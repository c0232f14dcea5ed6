import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { needs } from '../support/needs.ts';
import { writeFiles } from '../support/repo.ts';

function pathTo(program) {
  return spawnSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).stdout.trim();
}

export const has = (program) =>
  needs(`pull requests through ${program}`, pathTo(program) !== '', `Install ${program}.`);

/** Gives the repository a real bare `origin` that stands behind `address`. */
export function addRemote({ repo }, address) {
  const bare = join(repo.scratch, 'remote.git');
  repo.git('init', '--quiet', '--bare', '--initial-branch=main', bare);
  repo.git('remote', 'add', 'origin', address);
  repo.git('config', `url.${bare}.insteadOf`, address);
  repo.git('push', '--quiet', 'origin', 'main');
  return (...args) => repo.git('--git-dir', bare, ...args);
}

/**
 * Logs the real `gh` or `glab` in to a loopback stand-in for its API, which is also its proxy for
 * every other address. `routes` maps a pattern for "METHOD path" to the answer.
 */
export async function standIn({ repo, env }, program, routes) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, 'http://stand-in');
    const call = `${request.method} ${pathname}`;
    const body = JSON.parse((await text(request)) || 'null');
    const [, route] =
      Object.entries(routes).find(([key]) => new RegExp(`${key}$`).test(call)) ?? [];
    const answer = route?.({ body, query });

    requests.push({ call, body });
    response.writeHead(answer === undefined ? 404 : 200, {
      'content-type': typeof answer === 'string' ? 'text/plain' : 'application/json',
      'x-oauth-scopes': 'repo, read:org',
    });
    response.end(typeof answer === 'string' ? answer : JSON.stringify(answer ?? { message: 'No' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const address = `127.0.0.1:${server.address().port}`;
  const [bin, log] = ['bin', 'arguments'].map((name) => join(repo.scratch, name));
  writeFiles(env.HOME, {
    '.config/gh/hosts.yml': 'github.localhost:\n  oauth_token: dummy\n  user: me\n',
    '.config/gh/config.yml': 'version: "1"\n',
    '.config/glab-cli/config.yml': `check_update: false\ntelemetry: false\nhosts:\n  code.localhost:\n    token: dummy\n    api_host: ${address}\n    api_protocol: http\n`,
  });
  chmodSync(join(env.HOME, '.config/glab-cli/config.yml'), 0o600);
  writeFiles(bin, {
    [program]: `#!/bin/sh\necho "$@" >> '${log}'\nexec '${pathTo(program)}' "$@"\n`,
  });
  chmodSync(join(bin, program), 0o755);

  Object.assign(env, QUIET, {
    PATH: bin + delimiter + env.PATH,
    HTTP_PROXY: `http://${address}`,
    HTTPS_PROXY: `http://${address}`,
  });
  return { requests, commandLines: () => (existsSync(log) ? readFileSync(log, 'utf8') : '') };
}

/** No update checks and no telemetry. */
export const QUIET = {
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_NO_EXTENSION_UPDATE_NOTIFIER: '1',
  GH_TELEMETRY: 'false',
  GLAB_CHECK_UPDATE: 'false',
  GLAB_SEND_TELEMETRY: 'false',
  DO_NOT_TRACK: '1',
};
