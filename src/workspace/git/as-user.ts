import { spawn } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../../machines/shared/errors.ts';
import type { GitResult } from './run.ts';

/** Where the user's own programs run, and with what. */
export interface User {
  root: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export interface UserResult extends GitResult {
  /** Both streams, in the order that they came. */
  output: string;
}

/** These would point git at another repository, as when Partitur is itself started by a hook. */
const ELSEWHERE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/;

const LAST_OUTPUT_MS = 500;

const COMMIT_HOOKS = [
  'pre-commit',
  'pre-merge-commit',
  'prepare-commit-msg',
  'commit-msg',
  'post-commit',
  'post-merge',
];

/**
 * Runs a program as the user would: with their environment, their hooks and their terminal, where
 * it may ask for a passphrase. It is only for what they asked for by name.
 */
export function runAsUser(
  { root, env, signal }: User,
  [program = '', ...args]: string[],
  options: { input?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<UserResult> {
  const own = Object.fromEntries(Object.entries(env).filter(([name]) => !ELSEWHERE.test(name)));
  const child = spawn(program, args, { cwd: root, env: { ...own, ...options.env }, signal });
  const result = { stdout: '', stderr: '', output: '' };

  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => {
      result[name] += text;
      result.output += text;
    });
  }
  child.stdin.on('error', () => {}).end(options.input);

  return new Promise((resolve, reject) => {
    const end = () => resolve({ code: child.exitCode ?? -1, ...result });

    // A job that a hook left in the background would hold the streams open.
    const stopReading = () => [child.stdout, child.stderr].map((stream) => stream.destroy());
    child.on('close', end).on('exit', () => {
      setTimeout(() => setImmediate(stopReading), LAST_OUTPUT_MS).unref();
    });
    child.on('error', (error) => {
      if (error.name === 'AbortError') return;
      reject(new UsageError(`Cannot run ${program}: ${messageOf(error)}`, { code: 'ENVIRONMENT' }));
    });
  });
}

/** What the user's git prints, or nothing if it has no answer. */
export async function askGit(user: User, ...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await runAsUser(user, ['git', ...args]);
  return (code === 0 && stdout.trim()) || undefined;
}

/** What an ordinary commit or merge of the user's would go through. */
export async function commitRules(user: User): Promise<{ hooks: string[]; signing: boolean }> {
  const [folder = '', signs] = await Promise.all([
    askGit(user, 'rev-parse', '--path-format=absolute', '--git-path', 'hooks'),
    askGit(user, 'config', '--bool', 'commit.gpgSign'),
  ]);
  const hooks = COMMIT_HOOKS.filter((name) => isExecutable(join(folder, name)));
  return { hooks, signing: signs === 'true' };
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
