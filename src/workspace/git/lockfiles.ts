import { basename } from 'node:path';

const LOCKFILES = [
  ...['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock'],
  ...['bun.lock', 'bun.lockb', 'deno.lock', 'uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock'],
  ...['Cargo.lock', 'go.sum', 'Gemfile.lock', 'composer.lock', 'mix.lock', 'pubspec.lock'],
  ...['packages.lock.json', 'gradle.lockfile', 'Package.resolved'],
];

/** They say what to install in a project that commits no lockfile. */
const MANIFESTS = ['package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'Gemfile', 'pom.xml'];

const REQUIREMENTS = /requirements[^/]*\.txt$/;

/** Lists the index entries that `dependencyStamp` reads. */
export const LIST_DEPENDENCY_FILES = [
  ...['ls-files', '--stage', '-z', '--', '*requirements*.txt'],
  ...[...LOCKFILES, ...MANIFESTS].map((name) => `*${name}`),
];

/** A generated file that pins dependencies. It is regenerated, never merged by hand. */
export function isLockfile(path: string): boolean {
  return LOCKFILES.includes(basename(path));
}

/** Text that changes whenever the dependencies to install do. */
export function dependencyStamp(entries: string[]): string {
  const isLock = (entry: string) => isLockfile(entry.slice(entry.indexOf('\t') + 1));
  if (!entries.some(isLock)) return entries.join('\n');

  return entries.filter((entry) => isLock(entry) || REQUIREMENTS.test(entry)).join('\n');
}
