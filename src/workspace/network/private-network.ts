import { spawn } from 'node:child_process';
import { connect, type Server, type Socket } from 'node:net';
import { delimiter } from 'node:path';
import { pipeline } from 'node:stream';
import { searchPath } from '../environment.ts';
import { startsUnder } from '../sandbox/probe.ts';
import type { FilteringProxy } from './proxy.ts';

/** Below the ports that leases are given, and no common service's. */
export const PROXY_PORT = 19_873;

/** A network that holds only a loopback. Its only ways out are a proxy and forwarded ports. */
export interface PrivateNetwork {
  /** Put before a command line, this starts it in that network. Undefined once the network is gone. */
  enter(): string[] | undefined;
  close(): Promise<void>;
}

/**
 * Runs inside: opens each port, hands its listening socket to this process and leaves. A socket
 * stays in the network that it was made in, so no relay has to run beside the commands.
 */
const OPEN_PORTS = `(async () => {
  for (const port of process.argv.slice(1).map(Number)) {
    for (const host of ['127.0.0.1', '::1']) {
      const server = require('node:net').createServer();
      await new Promise((done) => server.on('error', done).listen(port, host, () => process.send(port, server, done)));
      server.close();
    }
  }
  process.disconnect();
})()`;

/** An idle process keeps the namespace alive, until its input closes. It runs no agent's code. */
const HOLDER = [
  ...[
    '--unshare-user',
    '--unshare-net',
    '--cap-add',
    'CAP_NET_BIND_SERVICE',
    '--ro-bind',
    '/',
    '/',
  ],
  ...['/bin/sh', '-c', '"$@" && echo $$ && read -r line', 'sh'],
];

/**
 * `PROXY_PORT` leads to the proxy, and any other port to the host's. Returns undefined where a
 * sandbox cannot join a namespace, as when `nsenter` is missing.
 */
export async function openPrivateNetwork(
  proxy: FilteringProxy,
  wanted: number[],
): Promise<PrivateNetwork | undefined> {
  const ports = [...new Set(wanted)].map(String);
  const holder = spawn('bwrap', [...HOLDER, process.execPath, '-e', OPEN_PORTS, ...ports], {
    env: { PATH: searchPath().join(delimiter) },
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore', 'ipc'],
  });

  const over = new AbortController();
  holder.on('message', (port: number, listener: Server) => {
    if (port === PROXY_PORT) proxy.serve(listener);
    else forwardTo(port, listener, over.signal);
  });

  const closed = new Promise<void>((resolve) => {
    holder.on('exit', () => resolve()).on('error', () => resolve());
  });
  const announced = new Promise<string>((resolve) => {
    holder.stdout?.once('data', (line) => resolve(String(line).trim()));
  });

  const pid = (await Promise.race([announced, closed])) ?? '';
  const nsenter = ['nsenter', '--target', pid, '--user', '--net', '--preserve-credentials', '--'];
  const network: PrivateNetwork = {
    enter: () => (holder.exitCode === null && holder.signalCode === null ? nsenter : undefined),
    close: () => {
      over.abort();
      holder.stdin?.destroy();
      return closed;
    },
  };

  if (pid && (await startsUnder(nsenter))) return network;

  await network.close();
  return undefined;
}

function forwardTo(port: number, listener: Server, over: AbortSignal): void {
  const open = new Set<Socket>();
  over.addEventListener('abort', () => {
    listener.close();
    for (const socket of open) socket.destroy();
  });

  listener.on('connection', (inner) => {
    // A client may close its side and still wait for the answer.
    inner.allowHalfOpen = true;
    open.add(inner);
    const outer = connect({ host: 'localhost', port, allowHalfOpen: true, noDelay: true });
    pipeline(inner.setNoDelay(), outer, inner, () => open.delete(inner));
  });
}
