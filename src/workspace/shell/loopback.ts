import { spawn } from 'node:child_process';
import { delimiter } from 'node:path';
import { searchPath } from './environment.ts';
import type { Sandbox } from './sandbox.ts';

/** A network that holds only a loopback, shared by the commands of one lease. */
export interface Loopback {
  /** Put before a command line, this starts it in that network. Empty once the network is gone. */
  enter(): string[];
  close(): Promise<void>;
}

/** An idle process keeps the namespace alive, until its input closes. It runs no agent's code. */
const HOLDER = [
  ...['--unshare-user', '--unshare-net', '--ro-bind', '/', '/'],
  ...['/bin/sh', '-c', 'echo $$; read -r line'],
];

/** Returns undefined where a sandbox cannot join a namespace, as when `nsenter` is missing. */
export async function openLoopback(sandbox: Sandbox): Promise<Loopback | undefined> {
  const holder = spawn('bwrap', HOLDER, {
    env: { PATH: searchPath().join(delimiter) },
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });

  const closed = new Promise<void>((resolve) => {
    holder.on('close', () => resolve()).on('error', () => resolve());
  });
  const announced = new Promise<string>((resolve) => {
    holder.stdout.once('data', (line) => resolve(String(line).trim()));
  });

  const pid = await Promise.race([announced, closed]);
  if (!pid) return undefined;

  const nsenter = ['nsenter', '--target', pid, '--user', '--net', '--preserve-credentials', '--'];
  const loopback: Loopback = {
    enter: () => (holder.exitCode === null && holder.signalCode === null ? nsenter : []),
    close: () => {
      holder.stdin.destroy();
      return closed;
    },
  };

  if (await sandbox.startsUnder(nsenter)) return loopback;

  await loopback.close();
  return undefined;
}
