import { spawnSync } from 'node:child_process';

/**
 * Whether tests that need an outside program can run, for `describe.runIf` and `test.runIf`.
 * If not, it says what is skipped and why. With CI=true it fails instead, so CI skips nothing.
 */
export function needs(what: string, isPresent: boolean, remedy: string): boolean {
  if (isPresent) return true;
  if (process.env.CI === 'true') throw new Error(`${what} must run in CI. ${remedy}`);

  process.stderr.write(`Skipped: ${what}. ${remedy}\n`);
  return false;
}

export function needsBubblewrap(what: string): boolean {
  const probe = ['--unshare-all', '--unshare-user', '--ro-bind', '/', '/', '--proc', '/proc'];
  const works = spawnSync('bwrap', [...probe, 'true']).status === 0;

  return needs(what, works, 'Install bubblewrap, and allow it to use user namespaces.');
}
