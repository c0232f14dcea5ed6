import { posix } from 'node:path';

/** Where tests, snapshots and a runner's configuration usually are. */

export const TEST_NAME =
  /(^|[/._-])(tests?|spec)(-d)?\.\w+$|(^|\/)test[_-][^/]*$|[a-z]Tests?\.\w+$/;

export const TEST = new RegExp(`(^|/)(tests?|specs?|__tests__|__mocks__|e2e)/|${TEST_NAME.source}`);

export const SNAPSHOT =
  /\.(snap|snapshot|golden|ambr)$|(^|\/)(__snapshots__|snapshots|testdata|golden)\//i;

export const RUNNER_CONFIGURATION =
  /(^|\/)((jest|vitest|playwright|cypress|ava|karma)\.(conf|config|workspace|setup)\.\w+|\.(mocharc|taprc|rspec|npmrc)[.\w]*|\.?(pytest|tox)\.(ini|toml)|(conftest|noxfile|sitecustomize)\.py|bunfig\.toml|phpunit\.xml[.\w]*|\.cargo\/config(\.toml)?|\.mvn\/maven\.config)$/;

/** A path also stands for itself, whatever signs it has, and for all below it. */
export async function matcherOf(globs: string[]): Promise<(path: string) => boolean> {
  if (globs.length === 0) return () => false;

  const { default: picomatch } = await import('picomatch');
  const paths = new Set(globs.map((glob) => posix.normalize(glob).replace(/\/$/, '')));
  const patterns = [...paths].filter((path) => picomatch.scan(path).isGlob);
  const matches = picomatch(patterns, { dot: true, nonegate: true });

  const isNamed = (path: string): boolean =>
    paths.has(path) || (path !== '.' && isNamed(posix.dirname(path)));
  return (path) => isNamed(path) || matches(path);
}
