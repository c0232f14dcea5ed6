import { basename } from 'node:path';

const LOCKFILES = [
  ...['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock'],
  ...['bun.lock', 'bun.lockb', 'deno.lock', 'uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock'],
  ...['Cargo.lock', 'go.sum', 'Gemfile.lock', 'composer.lock', 'mix.lock', 'pubspec.lock'],
  ...['packages.lock.json', 'gradle.lockfile', 'Package.resolved'],
];

/** They say what to install. A package manager may accept one that its lockfile lags behind. */
const MANIFESTS = [
  ...['package.json', 'pnpm-workspace.yaml', 'pyproject.toml', 'setup.py', 'setup.cfg'],
  ...['Cargo.toml', 'go.mod', 'go.work', 'Gemfile', 'pom.xml'],
  ...['.gradle', '.gradle.kts', '.versions.toml'],
];

/** They say how to install it. */
const SETTINGS = [
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.pnpmfile.cjs', 'bunfig.toml'],
  ...['uv.toml', 'poetry.toml', '.python-version'],
];

const NAMES = [...LOCKFILES, ...MANIFESTS, ...SETTINGS];

const REQUIREMENTS = /requirements.*\.txt$/;

/** Lists the index entries that change whenever the dependencies to install do. */
export const LIST_DEPENDENCY_FILES = [
  ...['ls-files', '--stage', '-z', '--', '*requirements*.txt'],
  ...NAMES.map((name) => `*${name}`),
];

/** A generated file that pins dependencies. It is regenerated, never merged by hand. */
export function isLockfile(path: string): boolean {
  return LOCKFILES.includes(basename(path));
}

export function isDependencyFile(path: string): boolean {
  return NAMES.some((name) => path.endsWith(name)) || REQUIREMENTS.test(path);
}
