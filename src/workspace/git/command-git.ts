import * as fs from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../remove-tree.ts';
import { type Borrowing, writeBorrowingGit } from './borrowing.ts';
import { filterNames, gitSettings } from './config.ts';
import { withoutCredentials } from './credentials.ts';
import type { Repository } from './repository.ts';
import { spawnGit } from './run.ts';
import { linkToStore } from './stores.ts';
import type { Worktree } from './worktree.ts';

/** A `.git` in the worktree, and the copy that the sandbox shows in its place. */
export interface GitFolder {
  /** From the worktree's root. */
  path: string;
  copy: string;
  /** The link to the user's git folder that it borrows from. */
  store: string;
  /** The folder on the host that has the same refs and objects. */
  gitDir: string;
  head: string;
}

/**
 * The `.git` that commands see. While they run, it is a real folder with hooks, settings and refs
 * of its own, as install scripts expect of a clone. All that they write to it is thrown away.
 */
export class CommandGit {
  readonly #repository: Repository;
  readonly #worktree: Worktree;
  readonly #copies: string;

  constructor(repository: Repository, worktree: Worktree, copies: string) {
    this.#repository = repository;
    this.#worktree = worktree;
    this.#copies = copies;
  }

  /** Sandboxed commands write to copies, so git on the host never runs what they put there. */
  async open(): Promise<GitFolder[]> {
    const worktree = this.#worktree;
    const submodules = (await worktree.submodules()).filter(({ git }) => git);

    const own = await this.#borrowing(this.#repository.commonDir, worktree.gitDir);
    const inner = await Promise.all(
      submodules.map(async ({ submodule: { path, commit, gitDir: source }, gitDir }) => ({
        path: join(path, '.git'),
        gitDir: source ?? gitDir,
        borrowing: {
          ...(await this.#borrowing(source ?? gitDir)),
          head: commit,
          index: join(gitDir, 'index'),
        },
      })),
    );
    await this.close();

    await worktree.replacePointer((folder) => writeBorrowingGit(folder, own));
    for (const { path, borrowing } of inner) {
      await removeTree(join(worktree.root, path));
      writeBorrowingGit(join(worktree.root, path), borrowing);
    }

    const folders = [{ path: '.git', gitDir: worktree.gitDir, borrowing: own }, ...inner];
    return folders.map(({ path, gitDir, borrowing }, position) => {
      const copy = join(this.#copies, String(position));
      writeBorrowingGit(copy, { ...borrowing, config: withoutCredentials(borrowing.config) });
      return { path, copy, gitDir, store: borrowing.store, head: borrowing.head };
    });
  }

  /** Makes it an ordinary worktree again. No command may be running. */
  async close(): Promise<void> {
    await Promise.all([this.#worktree.restorePointer(), removeTree(this.#copies)]);
  }

  async #borrowing(source: string, gitDir = source): Promise<Borrowing> {
    const repository = this.#repository;
    const [{ stdout: refs }, settings] = await Promise.all([
      spawnGit(repository.root, [`--git-dir=${gitDir}`, 'show-ref', '--head'], { accept: [0, 1] }),
      gitSettings(repository),
    ]);

    return {
      store: linkToStore(this.#worktree.links, source),
      config: fs.readFileSync(join(source, 'config'), 'utf8'),
      filters: filterNames(settings),
      head: refs.slice(0, refs.indexOf(' ')),
      refs,
      index: join(gitDir, 'index'),
    };
  }
}
