import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { isWithin, unlessMissing } from '../../store/disk.ts';
import { spellings } from './mounts.ts';
import { isSystem } from './system.ts';

/** Version managers whose shims need the manager's whole folder. */
const MANAGER = /^.*\/(\.(pyenv|rbenv|nodenv|goenv|asdf|volta)|share\/mise)(?=\/)/;
const MANAGER_VARIABLES = [
  ...['PYENV_ROOT', 'RBENV_ROOT', 'ASDF_DATA_DIR', 'MISE_DATA_DIR', 'VOLTA_HOME'],
  ...['GOROOT', 'JAVA_HOME'],
];

/**
 * Programs that tools fetch into the home folder, from hosts that are no package registry. Each is
 * mounted by itself, so that its tool can still write locks and newer ones beside it.
 */
const FETCHED_PROGRAMS = [
  ...['.local/share/uv/python/*', '.gradle/wrapper/dists/*/*/*', '.gradle/jdks/*'],
  ...['.cache/ms-playwright/*', '.cache/puppeteer/*/*', '.cache/Cypress/*'],
  ...['Library/Caches/ms-playwright/*', 'Library/Caches/Cypress/*'],
];

/** What programs in a `bin` folder need beside it. Settings and credentials are elsewhere. */
const INSTALLATION_PARTS = [
  ...['bin', 'lib', 'lib64', 'libexec', 'include', 'share', 'ssl'],
  ...['pyvenv.cfg', 'Cellar', 'opt'],
  ...['conf', 'release', 'boot'],
];

/** Folders that hold much besides programs. No mount may be, or contain, one of them. */
function mixedFolders(): string[] {
  const inHome = ['.local/share', '.local/state', '.config', '.cache', '.ssh', 'Library/Caches'];
  return ['/tmp', '/run', '/var/lib', ...inHome.map((name) => join(homedir(), name))];
}

/** The paths outside the system folders that the programs in `search` need, and `extra`. */
export function findToolchains(
  search: string[],
  extra: string[],
  privatePaths: string[],
): string[] {
  const guarded = [...mixedFolders(), ...privatePaths].flatMap(spellings);
  const isSafe = (path: string) =>
    !spellings(path).some((form) => guarded.some((other) => isWithin(form, other)));

  const folders = [...new Set(search.flatMap((entry) => spellings(resolve(entry))))];
  const wanted = [
    ...folders.flatMap((folder) => neededBy(folder, isSafe)),
    ...folders.flatMap(linkTargets).flatMap((target) => neededByLink(target, isSafe)),
    ...MANAGER_VARIABLES.flatMap((name) => process.env[name] || []),
    ...FETCHED_PROGRAMS.flatMap((pattern) => matching(homedir(), pattern.split('/'))),
    ...extra,
  ];

  const paths = [...new Set(wanted.map((path) => resolve(path)))].filter(
    (path) => !isSystem(path) && existsSync(path) && isSafe(path),
  );

  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(other, path)));
}

export function matching(folder: string, [name, ...rest]: string[]): string[] {
  if (name === undefined) return [folder];

  const names = name === '*' ? (unlessMissing(() => readdirSync(folder)) ?? []) : [name];
  return names
    .filter((found) => name !== '*' || !/^\.|\.(lock|lck)$/.test(found))
    .flatMap((found) => matching(join(folder, found), rest));
}

function neededBy(folder: string, isSafe: (path: string) => boolean): string[] {
  const manager = MANAGER.exec(folder)?.[0];
  if (manager) return [manager];

  const prefix = dirname(folder);
  // pnpm keeps its store beside its programs, and has to write to one.
  const pnpm = [folder, prefix].find(
    (path) => basename(path) === 'pnpm' && !path.includes('node_modules'),
  );
  if (pnpm)
    return [
      ...matching(pnpm, ['*']).filter((path) => !path.endsWith('store')),
      ...matching(pnpm, ['.tools', '*', '*']),
    ];

  if (basename(folder) !== 'bin' || !isSafe(prefix)) return [folder];

  if (existsSync(join(folder, 'rustup'))) {
    return [folder, process.env.RUSTUP_HOME ?? join(homedir(), '.rustup')];
  }

  if (existsSync(join(prefix, 'pkg/tool'))) return [prefix]; // Go compiles its own sources.

  return INSTALLATION_PARTS.map((part) => join(prefix, part));
}

/** A program on PATH is often a link into its installation, as with pipx or a global npm package. */
function neededByLink(target: string, isSafe: (path: string) => boolean): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(target)?.[0];
  if (packages) return [packages];

  return basename(dirname(target)) === 'bin' ? neededBy(dirname(target), isSafe) : [target];
}

function linkTargets(folder: string): string[] {
  // The distribution's own links stay within the system folders, and there are hundreds.
  if (isSystem(folder) && !isWithin('/usr/local', folder)) return [];

  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink())
      .flatMap((entry) => hopsFrom(join(folder, entry.name)));
  } catch {
    return [];
  }
}

/** Where a link points, and where it ends. uv's Pythons are named through a linked folder. */
function hopsFrom(link: string): string[] {
  return existsSync(link) ? spellings(resolve(dirname(link), readlinkSync(link))) : [];
}
