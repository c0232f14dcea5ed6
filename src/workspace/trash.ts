import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { lackOfRoom } from './disk-space.ts';
import { removeTree } from './remove-tree.ts';

/** Ends the name of what a deletion has failed on. */
const STUCK = '.stuck';

/** The user chooses the state folder, and may have had a `trash` there already. */
const OWN_NAME = /^partitur-[\da-f-]{36}(\.stuck)?$/;

/** Go makes its modules' folders read-only. Files keep their modes: one may be a link to the user's. */
const REMOVE = `for path; do
  rm -rf -- "$path" ||
    { find "$path" -type d ! -perm -700 -exec chmod u+rwx {} ';'; rm -rf -- "$path"; } ||
    mv -- "$path" "\${path%${STUCK}}${STUCK}"
done`;

const PATIENCE_MS = 500;

/** What this process is having deleted. Cleaning many runs would start on each folder many times. */
const underWay = new Set<string>();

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
      renameSync(path, join(this.#directory, `partitur-${randomUUID()}`));
    } catch {
      await removeTree(path);
    }
  };

  /** What could not be deleted, such as files that a container made as another user. */
  get stuck(): string[] {
    return this.#paths().filter((path) => path.endsWith(STUCK));
  }

  /**
   * Starts a process that outlives this one and deletes all of it, with what an earlier one left.
   * Resolves when that ends.
   */
  empty(): Promise<void> {
    const paths = this.#paths().filter((path) => !underWay.has(path));
    if (paths.length === 0) return Promise.resolve();

    for (const path of paths) underWay.add(path);
    return new Promise((resolve) => {
      const forget = () => {
        for (const path of paths) underWay.delete(path);
        resolve();
      };
      spawn('sh', ['-c', REMOVE, 'sh', ...paths], {
        cwd: '/',
        env: { PATH: process.env.PATH },
        stdio: 'ignore',
        detached: true,
      })
        .on('error', forget)
        .on('exit', forget)
        .unref();
    });
  }

  /** Waits a moment for `empty`, so that a small deletion is over when its command returns. */
  async emptyPromptly(): Promise<void> {
    if (underWay.size > 0) return void this.empty();

    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, PATIENCE_MS);
      void this.empty()
        .then(resolve)
        .then(() => clearTimeout(timer));
    });
  }

  /** A trash that cannot be read must not stop a run. */
  #paths(): string[] {
    try {
      const names = readdirSync(this.#directory).filter((name) => OWN_NAME.test(name));
      return names.map((name) => join(this.#directory, name));
    } catch {
      return [];
    }
  }
}
