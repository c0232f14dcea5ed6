import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Where a command is. A relative entry of the PATH would let a worktree supply it. */
export function findProgram(command: string, env: NodeJS.ProcessEnv): string | undefined {
  const folders = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const places = isAbsolute(command) ? [command] : folders.map((folder) => join(folder, command));
  return places.find(isExecutable);
}

/** The version of the Node that a script finds on the PATH, which need not be the one that runs us. */
export async function nodeVersionOn(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const node = findProgram('node', env);
  if (!node) return undefined;

  // A version manager's shim reads the home folder.
  const options = { env: { PATH: env.PATH, HOME: env.HOME }, timeout: 20_000 };
  return promisify(execFile)(node, ['--version'], options).then(
    ({ stdout }) => /\d+\.\d+\.\d+/.exec(stdout)?.[0],
    () => undefined,
  );
}
