import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { unlessMissing } from '../../store/disk.ts';
import { withoutUrlCredentials } from '../git/credentials.ts';
import { RecordFile } from '../record-file.ts';
import { removeTree } from '../remove-tree.ts';
import { makeFolder } from './mounts.ts';

/**
 * The home folder of one checkout's sandboxed commands. Whatever set-up installs there, for
 * whichever tool, is there for the commands after it, and no other checkout can change it.
 */
export class PrivateHome {
  readonly path: string;
  readonly #kept: string;
  #hasSettings = false;

  constructor(privateDir: string) {
    this.path = join(privateDir, 'home');
    this.#kept = join(privateDir, 'kept.json');
  }

  get exists(): boolean {
    return fs.existsSync(this.path);
  }

  /** Writes the user's settings, but not over what set-up made of them. No command may be running. */
  provide(files: Record<string, string>): void {
    fs.mkdirSync(this.path, { recursive: true, mode: 0o700 });

    for (const [name, text] of Object.entries(files)) {
      const file = join(this.path, name);
      makeFolder(dirname(file), this.path);
      if (this.#hasSettings && fs.lstatSync(file, { throwIfNoEntry: false })) continue;

      fs.rmSync(file, { recursive: true, force: true });
      fs.writeFileSync(file, withoutUrlCredentials(text));
    }
    this.#hasSettings = true;
  }

  /** Makes `name` a link to something of the user's. No command may be running. */
  link(name: string, target: string): void {
    const link = join(this.path, name);
    makeFolder(dirname(link), this.path);
    fs.rmSync(link, { recursive: true, force: true });
    fs.symlinkSync(target, link);
  }

  /** Notes what set-up left here. */
  keep(): void {
    if (this.exists) this.#record().set(this.#entries());
  }

  /** Removes what commands have added since, so that one check cannot pass on another's files. */
  async tidy(): Promise<void> {
    if (!this.exists) return;

    const kept = new Set(this.#record().value);
    const strays = this.#entries().filter(
      (name) => !kept.has(name) && !/^\.cache(\/|$)/.test(name),
    );
    for (const name of strays) await removeTree(join(this.path, name));
  }

  #record() {
    return new RecordFile(this.#kept, z.array(z.string()));
  }

  /** Two levels tell tools apart. Below them lie caches too large to list at every hand-over. */
  #entries(): string[] {
    const list = (folder: string) =>
      unlessMissing(() => fs.readdirSync(join(this.path, folder), { withFileTypes: true })) ?? [];
    const isOpen = (name: string) => (fs.lstatSync(join(this.path, name)).mode & 0o500) === 0o500;

    return list('.').flatMap((entry) => [
      entry.name,
      ...(entry.isDirectory() && isOpen(entry.name) ? list(entry.name) : []).map(({ name }) =>
        join(entry.name, name),
      ),
    ]);
  }
}
