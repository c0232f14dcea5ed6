import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Setup } from '../workspace.ts';
import { hasOnly, INSTALL } from './plain-install.ts';

/** A step whose every instruction is a package manager's, or is in the worktree. */
const KNOWN = [
  INSTALL,
  /^(npm run|(pnpm|yarn|bun)( run)?) [\w:-]+$/,
  /^(python3? -m|uv) venv [\w./-]+$/,
  /^([\w./]+\/)?(python3? -m |uv )?pip3? install( [\w.,/=[\]'"-]+)+$/,
];

/** npm keeps all of an install in the worktree. Others name folders outside by a digest of its path. */
const NPM = /^(cd \S+|npm (ci|install)( -[\w=-]+)*)$/;

/** The variables that tell one worktree's commands from another's. */
const SLOT_VARIABLES = ['PARTITUR_SLOT', 'PARTITUR_PORT'];

export const isKnown = (setup: Setup) => setup.detected === true || hasOnly(KNOWN, setup);

export const isNpm = (setup: Setup) => hasOnly([NPM], setup);

/** Whether a set-up in this new worktree could ask which slot it is in. */
export function namesSlot(root: string): Promise<boolean> {
  return holdsAny(root, SLOT_VARIABLES, ['--exclude=*.md']);
}

/**
 * Whether these installed files hold the times of their worktree's own, which no copy can share.
 * uv notes them for a package that it built from a folder, and `uv run` would build it again,
 * with no network.
 */
export function notesFileTimes(folder: string): Promise<boolean> {
  return finds(folder, '-name', 'uv_cache.json');
}

/** Whether a file or a link in `folder` has `path` in it. */
export async function namesPath(folder: string, path: string): Promise<boolean> {
  const pattern = `*${path.replace(/[\\*?[]/g, '\\$&')}*`;
  return (await finds(folder, '-lname', pattern)) || holdsAny(folder, [path]);
}

async function finds(folder: string, ...test: string[]): Promise<boolean> {
  return (await run('find', [folder, ...test, '-print', '-quit'])).stdout !== '';
}

/** A search that fails cannot rule a match out. */
function holdsAny(folder: string, texts: string[], flags: string[] = []): Promise<boolean> {
  const patterns = texts.flatMap((text) => ['-e', text]);
  return run('grep', ['-rqF', ...flags, ...patterns, '--', folder]).then(
    () => true,
    ({ code }) => code !== 1,
  );
}

function run(program: string, args: string[]) {
  return promisify(execFile)(program, args, { env: { PATH: process.env.PATH, LC_ALL: 'C' } });
}
