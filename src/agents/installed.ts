import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { searchPath } from '../workspace/environment.ts';

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Where the sandbox will find a command. */
export function findProgram(command: string): string | undefined {
  const places = isAbsolute(command)
    ? [command]
    : searchPath().map((folder) => join(folder, command));
  return places.find(isExecutable);
}

/** The version of the Node that a script finds on the PATH, which need not be the one that runs us. */
export async function nodeVersionOnPath(): Promise<string | undefined> {
  const node = findProgram('node');
  if (!node) return undefined;

  // A version manager's shim reads the home folder.
  const options = { env: { PATH: searchPath().join(delimiter), HOME: homedir() }, timeout: 20_000 };
  return promisify(execFile)(node, ['--version'], options).then(
    ({ stdout }) => /\d+\.\d+\.\d+/.exec(stdout)?.[0],
    () => undefined,
  );
}
