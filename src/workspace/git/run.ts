import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { text } from 'node:stream/consumers';
import { BlockedError, type ErrorCode } from '../../../machines/shared/errors.ts';
import { type Environment, inherited, searchPath } from '../environment.ts';

export interface GitResult {
  /** -1 if git was killed. */
  code: number;
  stdout: string;
  stderr: string;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: Environment;
  /** The exit codes that are answers rather than failures. Only 0 by default. */
  accept?: number[] | 'any';
}

/** Git failed for a reason outside the run, such as a full disk or a damaged repository. */
export class GitError extends BlockedError {
  override readonly code: ErrorCode = 'GIT_STATE';
}

/** Settings that would otherwise run programs, prompt, or leave a commit unsynced. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.fsync=loose-object,reference',
  'core.fsyncMethod=batch',
  // With reftable, all refs share one lock, which git gives up on after 100 ms.
  'reftable.lockTimeout=10000',
  'gc.auto=0',
  'maintenance.auto=false',
];

const INHERITED = [
  /^(HOME|TMPDIR|TZ|XDG_CONFIG_HOME|SSH_AUTH_SOCK)$/,
  // A partial clone fetches what it lacks.
  /^((https?|all|no)_proxy|GIT_SSH(_COMMAND)?|GIT_SSL_CAINFO)$/i,
  /^GIT_(EXEC_PATH|CEILING_DIRECTORIES|(AUTHOR|COMMITTER)_(NAME|EMAIL))$/,
  /^GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)$/,
];

/** The user's git settings, without their keys or a `GIT_DIR` that points git somewhere else. */
export function gitEnvironment(): Environment {
  return {
    ...inherited(INHERITED),
    PATH: searchPath().join(delimiter),
    LC_ALL: 'C',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
  };
}

export function gitArgv(args: string[], settings: string[] = []): string[] {
  return ['git', ...[...SETTINGS, ...settings].flatMap((setting) => ['-c', setting]), ...args];
}

/** Runs a repository operation that prints something. See `spawnGit` for the rest. */
export async function git(
  cwd: string,
  args: string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const { simpleGit } = await import('simple-git');
  const env = { ...gitEnvironment(), ...options.env };
  let result: GitResult = { code: -1, stdout: '', stderr: '' };

  await simpleGit({
    baseDir: cwd,
    config: SETTINGS,
    allowConfig: SETTINGS.map((setting) => setting.slice(0, setting.indexOf('='))),
    allowEnvironment: Object.keys(env),
    completion: { onExit: false },
    input: () => options.input,
    // Left alone, simple-git judges by standard error and takes a conflict for a success.
    errors(_error, { exitCode, stdOut, stdErr }) {
      result = { code: exitCode, stdout: textOf(stdOut), stderr: textOf(stdErr) };
      return undefined;
    },
  })
    .env(env)
    .raw(args);

  return accepted(result, options);
}

/** For a hand-over, and for commands that may print nothing, after which simple-git would wait 50 ms. */
export function spawnGit(cwd: string, args: string[], options?: GitOptions): Promise<GitResult> {
  return spawnArgv(cwd, gitArgv(args), options);
}

/** For output that need not be UTF-8. */
export async function gitBytes(cwd: string, args: string[]): Promise<Buffer> {
  const { code, stdout, stderr } = await collect(cwd, gitArgv(args), {});
  accepted({ code, stdout: '', stderr: textOf(stderr) }, {});
  return Buffer.concat(stdout);
}

/** For output that is read as it comes. `ended` rejects if git fails. */
export function streamGit(cwd: string, args: string[]) {
  const child = start(cwd, gitArgv(args), {});
  const ended = Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr, [code]]) => {
    accepted({ code: code ?? -1, stdout: '', stderr }, {});
  });
  // The caller awaits it once the output is read.
  ended.catch(() => {});

  return { input: child.stdin, output: child.stdout, ended };
}

interface SpawnOptions extends GitOptions {
  signal?: AbortSignal;
  /** Of standard output. */
  encoding?: BufferEncoding;
  /** In place of `input`: it is made from the output so far, once that ends in `prompt`. */
  reply?: { prompt: string; to(output: string): Buffer } | undefined;
}

/** Runs a whole command line, such as git wrapped in the sandbox. */
export async function spawnArgv(
  cwd: string,
  argv: string[],
  options: SpawnOptions = {},
): Promise<GitResult> {
  const { code, stdout, stderr } = await collect(cwd, argv, options);
  return accepted(
    { code, stdout: textOf(stdout, options.encoding), stderr: textOf(stderr) },
    options,
  );
}

function start(cwd: string, [program = 'git', ...args]: string[], { env, signal }: SpawnOptions) {
  // Detached, so that Ctrl-C reaches the runtime alone and git finishes its step.
  const child = spawn(program, args, {
    cwd,
    env: { ...gitEnvironment(), ...env },
    signal,
    detached: true,
  });
  // Git may exit without reading its input. Its exit code says why.
  child.stdin.on('error', () => {});
  return child;
}

async function collect(cwd: string, argv: string[], options: SpawnOptions) {
  const child = start(cwd, argv, options);
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];

  child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
  const code = await new Promise<number | null>((resolve, reject) => {
    child.on('error', reject).on('close', resolve);

    const { reply, input, encoding } = options;
    if (!reply) return child.stdin.end(input);

    let tail = '';
    child.stdout.on('data', (chunk: Buffer) => {
      tail = (tail + chunk.toString('latin1')).slice(-reply.prompt.length);
      if (tail !== reply.prompt || child.stdin.writableEnded) return;

      try {
        child.stdin.end(reply.to(textOf(stdout, encoding).slice(0, -tail.length)));
      } catch (error) {
        child.stdin.end();
        reject(error);
      }
    });
  });
  return { code: code ?? -1, stdout, stderr };
}

/** The items of `-z` output. */
export function fields(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

function textOf(chunks: Buffer[], encoding?: BufferEncoding): string {
  return Buffer.concat(chunks).toString(encoding);
}

function accepted(result: GitResult, { accept = [0] }: GitOptions): GitResult {
  if (accept === 'any' || accept.includes(result.code)) return result;

  throw new GitError(`git failed: ${result.stderr.trim() || `exit code ${result.code}`}`);
}
