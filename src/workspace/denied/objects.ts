import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { Mutex } from 'async-mutex';
import { fields, spawnGit, streamGit } from '../git/run.ts';
import { removeTree } from '../remove-tree.ts';

/** A git folder that has the repository's objects, and the commit that a worktree holds. */
export interface History {
  gitDir: string;
  head: string;
}

/**
 * A repository's objects without the content of the files that agents may not read. Git cannot hide
 * one object of a pack, so this is a copy. It is made only once the history holds such a file, and
 * then grows by what is new.
 */
export class ReadableObjects {
  readonly #folder: string;
  readonly #isHidden: (path: string) => boolean;
  readonly #turn = new Mutex();
  readonly #withheld = new Set<string>();
  /** Commits and trees whose objects have all been looked at. */
  #seen: string[] = [];
  #hasCopy = false;

  constructor(folder: string, isHidden: (path: string) => boolean) {
    this.#folder = folder;
    this.#isHidden = isHidden;
  }

  /** The folder to show in place of `objects`, if there has to be one. */
  update(history: History): Promise<string | undefined> {
    return this.#turn.runExclusive(async () => {
      const git = async (...args: string[]) =>
        (await spawnGit('/', [`--git-dir=${history.gitDir}`, ...args])).stdout;
      const [tips, files] = await Promise.all([
        git('rev-parse', '--all', history.head, `${history.head}^{tree}`),
        git('ls-tree', '-r', '-z', history.head),
      ]);

      for await (const { id, path } of objectsOf(history, this.#seen)) {
        if (path && this.#isHidden(path)) this.#withheld.add(id);
      }
      const released = this.#weighFiles(fields(files));

      if (this.#hasCopy || this.#withheld.size > 0) await this.#copy(history, released);
      this.#seen = [...new Set(tips.split('\n').filter(Boolean))];
      return this.#hasCopy ? this.#folder : undefined;
    });
  }

  /** The history names each object once. What an open file holds too, such as nothing, is no secret. */
  #weighFiles(entries: string[]): string[] {
    const open: string[] = [];
    for (const entry of entries) {
      const [, id, path = ''] = /^\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
      if (id && this.#isHidden(path)) this.#withheld.add(id);
      else if (id) open.push(id);
    }
    return open.filter((id) => this.#withheld.delete(id));
  }

  async #copy(history: History, released: string[]): Promise<void> {
    const pack = join(this.#folder, 'pack');
    if (!this.#hasCopy) await removeTree(this.#folder);
    mkdirSync(pack, { recursive: true, mode: 0o700 });

    const withheld = this.#withheld;
    const objects = objectsOf(history, this.#hasCopy ? this.#seen : [], 'trees too');
    async function* wanted() {
      for (const id of released) yield `${id}\n`;
      for await (const { id } of objects) if (!withheld.has(id)) yield `${id}\n`;
    }

    // Deltas that exist are kept, and no new ones are sought.
    const flags = ['--quiet', '--non-empty', '--window=0', '--delta-base-offset'];
    const { input, output, ended } = start(history, ['pack-objects', ...flags, join(pack, 'pack')]);
    output.resume();
    await Promise.all([ended, pipeline(wanted, input)]);
    this.#hasCopy = true;
  }
}

/** All that a ref, a reflog or an index leads to, but for what `seen` does. */
async function* objectsOf(history: History, seen: string[], trees?: 'trees too') {
  const sources = ['--all', '--reflog', '--indexed-objects', history.head];
  // Trees hold only names, and git needs every one of them.
  const filter = trees ? [] : ['--filter=object:type=blob'];
  const flags = ['--objects', '--missing=allow-any', '--ignore-missing', ...filter];
  const { input, output, ended } = start(history, ['rev-list', ...flags, ...sources, '--stdin']);
  input.end(seen.map((id) => `^${id}\n`).join(''));

  for await (const line of createInterface({ input: output })) {
    const [, id, path] = /^([0-9a-f]{40,64})(?: (.*))?$/s.exec(line) ?? [];
    if (id) yield { id, path };
  }
  await ended;
}

function start({ gitDir }: History, args: string[]) {
  return streamGit('/', [`--git-dir=${gitDir}`, ...args]);
}
