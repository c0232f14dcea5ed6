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
import { type Environment, searchPath } from '../environment.ts';
import { removeTree } from '../remove-tree.ts';
import type { CheckoutHandle } from './checkout-handle.ts';
import { type Mount, makeFolder, readOnly, spellings } from './mounts.ts';
import { matching } from './toolchains.ts';

/** How pip notes that it installed a package from a folder. */
const originSchema = z.object({ url: z.string().startsWith('file:///') });

/**
 * The user's active Python environment. The sandbox shows it at its own path, and the worktree at
 * the checkout's, so an editable install imports the worktree's code.
 */
export function activeEnvironment(): string | undefined {
  return searchPath()
    .map((folder) => dirname(folder))
    .find((prefix) => existsSync(join(prefix, 'pyvenv.cfg')));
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

const isEnvironment = (folder: string) => existsSync(join(folder, 'pyvenv.cfg'));

/** It is lent read-only, until the checkout has one of its own. */
export function environmentMounts(checkout: CheckoutHandle, userRoot: string): Mount[] {
  const environment = activeEnvironment();
  if (!environment) return [];

  const copy = copyOf(environment, checkout, userRoot);
  if (!isEnvironment(copy)) return spellings(environment).map(readOnly);

  return spellings(environment)
    .filter((path) => !isWithin(userRoot, path))
    .map((path) => ['--bind', copy, path]);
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
  variables: Environment;
} {
  const local = join(homedir(), '.local');
  const paths = matching(local, ['lib', '*', 'site-packages']).filter(existsSync);
  const isLent =
    paths.length > 0 ||
    (searchPath().includes(join(local, 'bin')) && existsSync(join(local, 'bin')));

  const files = paths.map((path) => [
    join(USER_BASE, relative(local, path), 'lent.pth'),
    `import checkout; checkout.addsitedir(${JSON.stringify(path)})\n`,
  ]);
  const variables: Environment = isLent ? { PYTHONUSERBASE: join(homedir(), USER_BASE) } : {};
  return { paths, files: Object.fromEntries(files), variables };
}
