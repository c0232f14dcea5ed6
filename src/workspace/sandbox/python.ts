import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import type { PythonEnvironment } from '../../project/detect/place.ts';
import { isWithin, unlessMissing } from '../../store/disk.ts';
import { readJsonFile } from '../../store/json-file.ts';
import { copyTree } from '../copy-tree.ts';
import { searchPath } from '../environment.ts';
import { removeTree } from '../remove-tree.ts';
import { canMount, type PathAccess, readOnly } from './backend.ts';
import type { CheckoutHandle } from './checkout-handle.ts';
import { makeFolder, spellings } from './mounts.ts';
import { matching } from './toolchains.ts';

/** How pip notes that it installed a package from a folder. */
const originSchema = z.object({ url: z.string().startsWith('file:///') });

const isEnvironment = (folder: string) => existsSync(join(folder, 'pyvenv.cfg'));

/** PATH, less any environment that cannot be lent: without mounts it would import the user's code. */
export function sandboxPath(): string[] {
  return searchPath().filter((folder) => canMount() || !isEnvironment(dirname(folder)));
}

/**
 * The user's active Python environment. The sandbox shows it at its own path, and the worktree at
 * the checkout's, so an editable install imports the worktree's code.
 */
export function activeEnvironment(): string | undefined {
  return sandboxPath()
    .map((folder) => dirname(folder))
    .find(isEnvironment);
}

/** What the active environment holds, as far as the choice of commands depends on it. */
export function describeEnvironment(userRoot: string): PythonEnvironment | undefined {
  const environment = activeEnvironment();
  if (!environment) return undefined;

  const list = (folder: string) =>
    (unlessMissing(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
  const packages = list(join(environment, 'lib')).flatMap((lib) =>
    list(join(lib, 'site-packages')),
  );
  const has = (name: string) => packages.some((path) => basename(path) === name);
  const isUvs = /^uv =/m.test(readFileSync(join(environment, 'pyvenv.cfg'), 'utf8'));

  const projects = packages
    .filter((path) => path.endsWith('.dist-info'))
    .flatMap((path) => readJsonFile(join(path, 'direct_url.json'), originSchema)?.url ?? [])
    .flatMap((url) => spellings(fileURLToPath(url)).filter((path) => isWithin(userRoot, path)))
    .map((path) => relative(userRoot, path) || '.');

  const installer = has('pip') ? 'python -m pip' : isUvs ? 'uv pip' : undefined;
  return { installer, hasPytest: has('pytest'), projects };
}

/** Where a checkout's own copy of the environment is, or would be. */
function copyOf(environment: string, checkout: CheckoutHandle, userRoot: string): string {
  const real = realpathSync.native(environment);
  return isWithin(userRoot, real)
    ? join(checkout.root, relative(userRoot, real))
    : join(checkout.privateDir, 'python');
}

/** It is lent read-only, until the checkout has one of its own. */
export function environmentAccess(checkout: CheckoutHandle, userRoot: string): PathAccess[] {
  const environment = activeEnvironment();
  if (!environment) return [];

  const copy = copyOf(environment, checkout, userRoot);
  if (!isEnvironment(copy)) return spellings(environment).map(readOnly);

  return spellings(environment)
    .filter((path) => !isWithin(userRoot, path))
    .map((path) => ({ path, access: 'write', source: copy }));
}

/** Gives the checkout a copy that set-up can install into. False if there is none to give. */
export async function copyEnvironment(
  checkout: CheckoutHandle,
  userRoot: string,
): Promise<boolean> {
  const environment = activeEnvironment();
  const copy = environment && copyOf(environment, checkout, userRoot);
  if (!copy || isEnvironment(copy)) return false;

  const draft = join(checkout.privateDir, 'python-draft');
  mkdirSync(checkout.privateDir, { recursive: true, mode: 0o700 });
  await removeTree(draft);
  await copyTree(realpathSync.native(environment), draft);

  if (isWithin(checkout.root, copy)) makeFolder(dirname(copy), checkout.root);
  await removeTree(copy);
  renameSync(draft, copy);
  return true;
}

/** Where `pip install --user` goes in the sandbox, if the user's own `~/.local` is lent read-only. */
const USER_BASE = '.python-user';

/** What the user has installed with `pip install --user`, and how it is lent without an environment. */
export function userPackages(): {
  paths: string[];
  files: Record<string, string>;
  isLent: boolean;
  /** Where such installs go, from the home folder. */
  base: string;
} {
  const local = join(homedir(), '.local');
  const paths = matching(local, ['lib', '*', 'site-packages']).filter(existsSync);
  const isLent =
    paths.length > 0 ||
    (searchPath().includes(join(local, 'bin')) && existsSync(join(local, 'bin')));

  const files = paths.map((path) => [
    join(USER_BASE, relative(local, path), 'lent.pth'),
    `import site; site.addsitedir(${JSON.stringify(path)})\n`,
  ]);
  return { paths, files: Object.fromEntries(files), isLent, base: isLent ? USER_BASE : '.local' };
}
