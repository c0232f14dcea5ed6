import { closeSync, ftruncateSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import { PRIVATE_FILE, unlessMissing } from './disk.ts';

type Locks = typeof import('fs-native-extensions');

/**
 * The owner of a run holds an exclusive lock on this file, which the kernel frees when it dies.
 * Those who only ask take a shared lock for an instant, so the two can be told apart.
 */
function lockPath(directory: string): string {
  return join(directory, 'lock');
}

/** Takes the run's lock and returns what releases it. */
export async function acquireLock(directory: string): Promise<() => void> {
  const locks = await import('fs-native-extensions');
  const path = lockPath(directory);
  let fd: number | undefined;

  try {
    fd = openSync(path, 'a', PRIVATE_FILE);
    await waitOutProbes(locks, path, fd);
    if (holderOf(locks, path) === undefined) throw new Error('a lock there keeps nobody out');

    ftruncateSync(fd);
    writeFileSync(fd, thisProcess());
    return releaseOf(locks, fd);
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `Cannot lock ${path} (${messageOf(error)}). Set PARTITUR_HOME to a folder on a local disk with room to write.`,
      { code: 'FILE_ACCESS' },
    );
  }
}

/** Describes the process that holds the run's lock, if one does. */
export async function lockHolder(directory: string): Promise<string | undefined> {
  return holderOf(await import('fs-native-extensions'), lockPath(directory));
}

/** How others are told of this process as an owner. */
export function thisProcess(): string {
  return `process ${process.pid} on ${hostname()}`;
}

export class OwnedError extends UsageError {}

export function ownedBy(owner: string): OwnedError {
  return new OwnedError(
    `This run is owned by ${owner}. Watch it with \`partitur log -f\`. Ctrl-C there frees it, and \`partitur stop\` ends it.`,
    { code: 'OWNED' },
  );
}

async function waitOutProbes(locks: Locks, path: string, fd: number): Promise<void> {
  while (!locks.tryLock(fd)) {
    // Long enough for a probe to end, or for a new owner to write its name.
    await setTimeout(5);

    const holder = holderOf(locks, path);
    if (holder !== undefined) throw ownedBy(holder);
  }
}

function holderOf(locks: Locks, path: string): string | undefined {
  const fd = unlessMissing(() => openSync(path, 'r'));
  if (fd === undefined) return undefined;

  try {
    if (locks.tryLock(fd, { shared: true })) return undefined;
    return readFileSync(fd, 'utf8') || 'another process';
  } finally {
    closeSync(fd);
  }
}

function releaseOf(locks: Locks, fd: number): () => void {
  return () => {
    // Closing alone is not enough while a child, between fork and exec, shares the descriptor.
    locks.unlock(fd);
    closeSync(fd);
  };
}
