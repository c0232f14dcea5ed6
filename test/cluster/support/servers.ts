import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, vi } from 'vitest';

export const PASSWORD = 'open-sesame-7f3a';

/** Debian keeps PostgreSQL's server programs off the PATH. */
const DEBIAN = '/usr/lib/postgresql';

/** Stops the server when its standard input closes, which it does however the tests end. */
const LIFELINE = 'exec 3<&0; "$@" & server=$!; (read _ <&3; kill -"$0" $server) & wait $server';

function programPath(name, remedy) {
  const versions = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN) : [];
  const path = [
    ...[process.env.PARTITUR_TEST_BIN, ...process.env.PATH.split(delimiter)].filter(Boolean),
    ...versions.map((version) => join(DEBIAN, version, 'bin')),
  ]
    .map((folder) => join(folder, name))
    .find((candidate) => fs.existsSync(candidate));

  if (path) return path;
  throw new Error(`${remedy}, and put ${name} on the PATH or its folder in PARTITUR_TEST_BIN.`);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');

  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Resolves, once `probe` exits with 0, to what stops the server. */
async function serve(argv, { stopSignal, probe, ...options }) {
  const env = { PATH: process.env.PATH, HOME: options.cwd };
  const child = spawn('sh', ['-c', LIFELINE, stopSignal, ...argv], {
    ...options,
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });

  const isUp = () => {
    if (child.exitCode !== null) throw new Error(`${argv[0]} did not start:\n${log}`);
    return spawnSync(probe[0], probe.slice(1), { env }).status === 0;
  };
  await vi.waitUntil(isUp, { timeout: 50_000, interval: 200 });

  return async () => {
    child.stdin.end();
    await exited;
  };
}

/** A folder that lasts as long as the test file. */
function lastingFolder() {
  const folder = fs.mkdtempSync(join(tmpdir(), 'partitur-server-'));
  afterAll(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A certificate for `localhost` that signs itself. */
export function makeCertificate(folder, user = {}) {
  const [cert, key] = [join(folder, 'server.crt'), join(folder, 'server.key')];
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  const leaf = ['-addext', 'basicConstraints=critical,CA:FALSE'];
  const args = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-out', cert, '-keyout', key];

  execFileSync('openssl', [...args, ...subject, ...leaf], { ...user, cwd: folder, stdio: 'pipe' });
  return { cert, key };
}

/** A PostgreSQL server on loopback for this test file. It takes a password, and only over TLS. */
export function usePostgres() {
  const cwd = lastingFolder();
  const data = join(cwd, 'data');
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  const program = (name) => programPath(name, 'Install PostgreSQL 14 or later');
  const postgres = { url: '', port: 0, start, stop: async () => {} };

  async function start() {
    const address = ['-h', '127.0.0.1', '-p', String(postgres.port)];

    // QUIT stops it as a crash would, with no checkpoint.
    postgres.stop = await serve(
      [program('postgres'), '-D', data, ...address, '-k', '', '-c', 'ssl=on'],
      { ...user, cwd, stopSignal: 'QUIT', probe: [program('pg_isready'), ...address] },
    );
  }

  beforeAll(async () => {
    if (user.uid) fs.chownSync(cwd, user.uid, user.gid);
    fs.writeFileSync(join(cwd, 'password'), PASSWORD);

    const flags = ['--username=team', '--pwfile=password', '--encoding=UTF8', '--no-locale'];
    execFileSync(program('initdb'), [...flags, '--no-sync', data], { ...user, cwd, stdio: 'pipe' });
    fs.writeFileSync(join(data, 'pg_hba.conf'), 'hostssl all all 127.0.0.1/32 scram-sha-256\n');

    const { cert } = makeCertificate(data, user);
    postgres.port = await freePort();
    postgres.url = `postgres://team:${PASSWORD}@localhost:${postgres.port}/postgres?sslmode=verify-full&sslrootcert=${cert}`;
    await start();
  });
  afterAll(() => postgres.stop());

  return postgres;
}

/** A Temporal server on loopback for this test file. Given no file, it forgets all when it stops. */
export function useTemporal(flags = [], stopSignal = 'KILL') {
  const cwd = lastingFolder();
  const temporal = { port: 0, env: {}, start, stop: async () => {} };

  async function start() {
    const program = programPath('temporal', "Install Temporal's command line");
    temporal.port ||= await freePort();
    const address = `127.0.0.1:${temporal.port}`;

    const listen = ['--ip', '127.0.0.1', '--port', String(temporal.port), ...flags];
    temporal.env = { TEMPORAL_ADDRESS: address };
    temporal.stop = await serve([program, 'server', 'start-dev', '--headless', ...listen], {
      cwd,
      stopSignal,
      probe: [program, 'operator', 'namespace', 'describe', '-n', 'default', '--address', address],
    });
  }

  beforeAll(start);
  afterAll(() => temporal.stop());

  return temporal;
}
