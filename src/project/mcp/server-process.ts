import { spawn } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import type { Transport } from '@modelcontextprotocol/client';
import { hasCode } from '../../store/disk.ts';
import { pipeTransport } from './pipe-transport.ts';
import type { StdioServer } from './servers.ts';

/** All else, the provider's key above all, reaches a server only through its own `env`. */
const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+)$/i;

const STDERR_CHARACTERS = 2000;
const EXIT_WAIT_MS = 1000;

/** Descriptor 3 closes when this process ends, even by `kill -9`. The watcher then ends the group. */
const WATCHED = `
{ trap '' TERM; read -r _ <&3; kill -s TERM 0; sleep 1; kill -s KILL 0; } >/dev/null 2>&1 &
exec "$@" 3<&-`;

export interface ServerProcess {
  transport: Transport;
  /** The end of what it wrote to standard error. */
  stderr(): string;
  stop(): Promise<void>;
}

/**
 * Starts a server in a process group of its own. The SDK's client transport signals only the
 * process that it spawned, which is often `npx`, and only while this process lives to do so.
 */
export function startServerProcess(
  { command, args = [], env: ownEnv }: StdioServer,
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): ServerProcess {
  const inherited = Object.entries(env).filter(([name]) => INHERITED.test(name));
  const child = spawn('/bin/sh', ['-c', WATCHED, 'sh', command, ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...ownEnv },
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });

  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr = (stderr + text).slice(-STDERR_CHARACTERS);
  });
  // A write to a server that has gone is reported by the transport closing.
  child.stdin.on('error', () => {});

  const transport = pipeTransport(child.stdout, child.stdin);
  const exited = new Promise<void>((done) => {
    child.on('exit', () => {
      signalGroup(child.pid, 'SIGKILL');
      done();
    });
    child.on('error', (error) => {
      stderr = `Cannot run it in ${cwd}: ${error.message}`;
      done();
    });
  });
  child.on('close', () => void transport.close());

  async function stop(): Promise<void> {
    child.stdin.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      const late = setTimeout(EXIT_WAIT_MS, true, { ref: false });
      if (await Promise.race([exited, late])) signalGroup(child.pid, signal);
    }

    await exited;
    for (const stream of child.stdio) stream?.destroy();
  }

  return { transport, stderr: () => stderr.trim(), stop };
}

function signalGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (leader !== undefined) process.kill(-leader, signal);
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}
