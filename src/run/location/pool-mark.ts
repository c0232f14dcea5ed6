import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';

// A run whose journal is on this host keeps to where it started, on a pool or here, whatever a
// later shell has set: its unfinished work is in one place or the other.
const markOf = (directory: string) => join(directory, 'on-a-pool');

export function markAsPooled(directory: string): void {
  writeFileSync(markOf(directory), '', { flush: true });
}

export function isPooled(directory: string): boolean {
  return existsSync(markOf(directory));
}

export async function refuseWithoutPool(): Promise<never> {
  throw new UsageError(
    "This run's worktrees are on a pool of workers. Set PARTITUR_POOL and PARTITUR_REMOTE as they were when it started.",
    { code: 'CLUSTER' },
  );
}
