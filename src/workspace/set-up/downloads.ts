import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { Endpoint } from '../../policy/domains.ts';
import { unlessMissing } from '../../store/disk.ts';
import { readJsonFile, writeJsonFile } from '../../store/json-file.ts';
import { copyTree } from '../copy-tree.ts';
import { digestOf } from '../digest.ts';
import { removeTree } from '../remove-tree.ts';

/** Where package managers keep what they download, in the home folder. */
const CACHES = [
  ...['.cache', '.npm/_cacache', '.yarn/berry', '.bun/install/cache', '.local/share/pnpm/store'],
  ...['.cargo/registry', '.cargo/git', 'go/pkg', '.m2/repository', '.m2/wrapper'],
  ...['.gradle/caches/modules-2', '.gradle/wrapper'],
];

/** Poetry keeps whole environments among its downloads, and one would outlive a dependency. */
const INSTALLED = '.cache/pypoetry/virtualenvs';

const FILES = 'files-';

const hostsSchema = z.object({
  commit: z.string(),
  endpoints: z.array(z.object({ host: z.string(), port: z.number() })),
});

/**
 * What set-up downloaded for a repository, kept from run to run. Only a set-up of the user's own
 * commit adds to it, and each checkout gets a copy, so nothing that an agent wrote can alter it.
 */
export class Downloads {
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** `key` stands for a command and the dependencies that it installs. */
  has(key: string): boolean {
    return fs.existsSync(join(this.#directory, FILES + key));
  }

  /** Starts a home folder that does not exist yet. Without the copy, set-up only takes longer. */
  async copyTo(home: string): Promise<void> {
    const saved = this.#names().find((name) => name.startsWith(FILES));
    if (!saved) return;

    const draft = `${home}-draft`;
    fs.mkdirSync(dirname(home), { recursive: true, mode: 0o700 });
    await removeTree(draft);
    await copyTree(join(this.#directory, saved), draft).then(
      () => fs.renameSync(draft, home),
      () => removeTree(draft),
    );
  }

  /** Another run may be doing the same, so a save that fails is dropped. */
  async save(home: string, key: string): Promise<void> {
    const older = this.#names().filter((name) => !name.endsWith('.json'));
    const draft = join(this.#directory, `draft-${randomUUID()}`);
    const isReal = (path: string) => unlessMissing(() => fs.realpathSync.native(path)) === path;

    try {
      fs.mkdirSync(draft, { recursive: true, mode: 0o700 });
      for (const cache of CACHES.filter((name) => isReal(join(home, name)))) {
        fs.mkdirSync(dirname(join(draft, cache)), { recursive: true });
        await copyTree(join(home, cache), join(draft, cache));
      }
      if (isReal(join(draft, INSTALLED))) await removeTree(join(draft, INSTALLED));
      fs.renameSync(draft, join(this.#directory, FILES + key));

      for (const name of older) await this.#discard(name);
    } catch {
      await removeTree(draft);
    }
  }

  async clear(dispose: (folder: string) => Promise<void>): Promise<void> {
    for (const name of this.#names()) await this.#discard(name, dispose);
    await removeTree(this.#directory);
  }

  /** What a named set-up reached with the open network, once it has run on `commit`. */
  endpoints(command: string, commit: string): Endpoint[] | undefined {
    const noted = readJsonFile(this.#hostsFile(command), hostsSchema);
    return noted?.commit === commit ? noted.endpoints : undefined;
  }

  /** Adds to what earlier runs noted, since a set-up with a full cache reaches for less. */
  noteEndpoints(command: string, commit: string, reached: Endpoint[]): void {
    const file = this.#hostsFile(command);
    const all = [...(readJsonFile(file, hostsSchema)?.endpoints ?? []), ...reached];
    const distinct = new Map(all.map((one) => [`${one.host}:${one.port}`, one]));

    fs.mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    writeJsonFile(file, { commit, endpoints: [...distinct.values()] });
  }

  /** Renamed first, so that nobody takes half of it for the whole. */
  async #discard(
    name: string,
    dispose: (folder: string) => Promise<void> = removeTree,
  ): Promise<void> {
    const old = join(this.#directory, `old-${randomUUID()}`);
    fs.renameSync(join(this.#directory, name), old);
    await dispose(old);
  }

  #hostsFile(command: string): string {
    return join(this.#directory, `hosts-${digestOf(command)}.json`);
  }

  #names(): string[] {
    return unlessMissing(() => fs.readdirSync(this.#directory)) ?? [];
  }
}
