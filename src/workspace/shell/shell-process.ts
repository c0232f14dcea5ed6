import { type ChildProcess, execFile, spawn } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { promisify } from 'node:util';
import { type Environment, searchPath } from '../environment.ts';
import { OutputLog } from './output-log.ts';
import { sweepScript } from './sweep.ts';

/** How long processes have to leave after SIGTERM, and how long the watchdog has for the rest. */
const GRACE_MS = 500;
const SWEEP_MS = 5_000;

/**
 * Starts a watchdog, then becomes the command. The watchdog reads descriptor 3, which closes when
 * the job is over or Node dies, however it dies. Output passes through `cat` because Node's pipes
 * are sockets, on which `> /dev/stderr` fails.
 */
const supervising = () => `
trap '' TERM INT HUP
{ read -r -u 3; ${sweepScript()}; kill -KILL 0; } >/dev/null 2>&1 4>&- &
exec 3<&-
if [ -n "$2" ]; then exec 2> >(exec cat) >&4 4>&-; else exec > >(exec cat) 2>&1; fi
trap - TERM INT HUP
export PARTITUR_MARK=$1
shift 2
exec "$@"`;

export interface Launch {
  argv: string[];
  cwd: string;
  env: Environment;
  /** Its standard input and output are the caller's, and only its errors go to the log. */
  hasPipes?: boolean;
}

/** One command and every process that it starts. */
export class ShellProcess {
  readonly log = new OutputLog();

  /** Resolves once no process is left, with the exit code, or null if the job was stopped. */
  readonly ended: Promise<number | null>;

  readonly #child: ChildProcess;

  /** `mark` is unique to the job, and no other job's mark begins with it. */
  constructor({ argv, cwd, env, hasPipes }: Launch, mark: string, stop: AbortSignal) {
    this.#child = spawn(
      'bash',
      ['-c', supervising(), 'bash', mark, hasPipes ? 'pipes' : '', ...argv],
      {
        cwd,
        env,
        detached: true,
        stdio: hasPipes
          ? ['pipe', 'pipe', 'ignore', 'pipe', 'pipe']
          : ['ignore', 'pipe', 'ignore', 'pipe'],
      },
    );

    this.#child.stdout?.setEncoding('utf8').on('data', (text: string) => this.log.append(text));
    this.ended = this.#supervise(stop);
  }

  get pipes(): { input: Writable; output: Readable } {
    const [input, , , , output] = this.#child.stdio;
    return { input: (input as Writable).on('error', () => {}), output: output as Readable };
  }

  async #supervise(stop: AbortSignal): Promise<number | null> {
    const [, output, , toWatchdog] = this.#child.stdio;
    const outputClosed = closing(output);
    const allGone = closing(this.#child);

    const code = await this.#exitOr(stop);

    this.#child.stdin?.destroy();
    this.#child.stdio[4]?.on('error', () => {}).destroy();
    this.#signalGroup('SIGTERM');
    await atMost(GRACE_MS, outputClosed);

    if (toWatchdog && 'end' in toWatchdog) toWatchdog.on('error', () => {}).end();
    if (!(await atMost(SWEEP_MS, allGone))) this.#signalGroup('SIGKILL');

    output?.destroy();
    toWatchdog?.destroy();
    return code;
  }

  #exitOr(stop: AbortSignal): Promise<number | null> {
    return new Promise((resolve) => {
      const onStop = () => settle(null);
      const settle = (code: number | null) => {
        stop.removeEventListener('abort', onStop);
        resolve(code);
      };

      stop.addEventListener('abort', onStop);
      this.#child.on('exit', (code, signal) => {
        settle(signal ? 128 + constants.signals[signal] : code);
      });
      this.#child.on('error', (error) => {
        this.log.append(`The command could not start: ${error.message}`);
        settle(null);
      });
    });
  }

  #signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.#child.pid) process.kill(-this.#child.pid, signal);
    } catch {
      // The group is already empty.
    }
  }
}

/** Kills the processes of every job whose mark begins with `prefix`, whoever started it. */
export async function sweep(prefix: string): Promise<void> {
  await promisify(execFile)('bash', ['--norc', '-c', `${sweepScript()}; true`, 'bash', prefix], {
    env: { PATH: searchPath().join(':') },
  });
}

function closing(emitter: EventEmitter | null): Promise<void> {
  return new Promise((resolve) => (emitter ? emitter.once('close', () => resolve()) : resolve()));
}

/** Waits for `promise`, but no longer than `ms`. Says whether it settled. */
export function atMost(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);

    void promise.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
