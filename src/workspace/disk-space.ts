import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';

const MIB = 2 ** 20;

/** Less than this is used up by one worktree or install, and the journal needs some too. */
const LEAST_FREE_MIB = 100;

/** The room on the disk that holds `path`, which need not exist yet. */
export function freeBytes(path: string): number {
  if (!existsSync(path)) return freeBytes(dirname(path));

  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

/** Says so if that disk is too full to start on more work. */
export function lackOfRoom(path: string): string | undefined {
  const free = Math.floor(freeBytes(path) / MIB);
  if (free >= LEAST_FREE_MIB) return undefined;

  return `The disk that holds ${path} has ${free} MiB free, and a run needs at least ${LEAST_FREE_MIB}. Make room: \`partitur clean --all\` removes old worktrees.`;
}
