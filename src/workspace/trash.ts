import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../store/disk.ts';
import { lackOfRoom } from './git/room.ts';
import { removeTree } from './remove-tree.ts';

/** Go makes its modules' folders read-only. Files keep their modes: one may be a link to the user's. */
const REMOVE = `rm -rf -- "$@" ||
  { find "$@" -type d ! -perm -700 -exec chmod u+rwx {} ';'; rm -rf -- "$@"; }`;

/** A folder for what is being deleted, so that nobody has to wait for that. */
export class Trash {
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** Once this resolves, `path` is gone. It is deleted at once if room is short, or it cannot be moved. */
  readonly take = async (path: string): Promise<void> => {
    if (lackOfRoom(path)) return removeTree(path);

    try {
      mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
      renameSync(path, join(this.#directory, randomUUID()));
    } catch {
      await removeTree(path);
    }
  };

  /** Starts a process that outlives this one and deletes all of it, with what an earlier one left. */
  empty(): void {
    const names = unlessMissing(() => readdirSync(this.#directory)) ?? [];
    if (names.length === 0) return;

    spawn('sh', ['-c', REMOVE, 'sh', ...names.map((name) => join(this.#directory, name))], {
      cwd: '/',
      env: { PATH: process.env.PATH },
      stdio: 'ignore',
      detached: true,
    })
      .on('error', () => {})
      .unref();
  }
}
