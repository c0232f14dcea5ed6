import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import { promisify } from 'node:util';
import { isWithin } from '../../store/disk.ts';
import { inherited, searchPath } from '../environment.ts';
import { spellings } from '../sandbox/mounts.ts';

/** An editable install adds a folder to the path or, with setuptools, a finder that maps packages. */
const LIST_FOLDERS = `
import os, sys
finders = [module for name, module in sys.modules.items() if name.startswith('__editable__')]
mapped = [path for one in finders for name, path in getattr(one, 'MAPPING', {}).items() if '.' not in name]
for folder in sys.path + [os.path.dirname(path) for path in mapped]:
    if not folder.startswith((os.path.join(sys.prefix, 'lib'), os.path.join(sys.base_prefix, 'lib'))): print(folder)`;

const INHERITED = [/^(HOME|PYENV_\w+|(ASDF|MISE)_\w+)$/];

/**
 * The folders of the user's checkout that their Python imports from. Outside the sandbox, a test in
 * a worktree would import those and not the code that it is meant to judge.
 */
export async function editableFolders(userRoot: string): Promise<string[]> {
  // A repository of dotfiles holds every installed package.
  if (isWithin(userRoot, homedir())) return [];

  // A version manager chooses the Python by the folder. A machine may have none.
  const env = { ...inherited(INHERITED), PATH: searchPath().join(delimiter) };
  const options = { cwd: userRoot, env, timeout: 20_000 };
  const { stdout } = await promisify(execFile)('python3', ['-c', LIST_FOLDERS], options).catch(
    () => ({ stdout: '' }),
  );

  return stdout
    .split('\n')
    .filter(
      (folder) => isAbsolute(folder) && spellings(folder).some((path) => isWithin(userRoot, path)),
    );
}
