import * as fs from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../store/disk.ts';
import { digestOf } from '../digest.ts';
import { writeBorrowingGit } from './borrowing.ts';
import { withoutCredentials } from './credentials.ts';
import { fields } from './run.ts';
import { linesOf, linkToStore } from './stores.ts';
import type { Submodule } from './submodules.ts';
import { type Contain, textOf, WorktreeGit } from './worktree-git.ts';

/** The worktree that holds the submodule. */
export interface Superproject {
  root: string;
  gitDir: string;
  /** The folder of links to the user's git folders. */
  links: string;
  filters: string[];
  contain: Contain;
}

/** One submodule's files in a worktree, taken from the user's own copy with no network. */
export class SubmoduleCheckout {
  readonly submodule: Submodule;
  readonly root: string;
  /** The runtime's own git folder for it. */
  readonly gitDir: string;
  readonly #superproject: Superproject;

  constructor(submodule: Submodule, superproject: Superproject) {
    this.submodule = submodule;
    this.root = join(superproject.root, submodule.path);
    this.gitDir = join(superproject.gitDir, 'partitur-modules', digestOf(submodule.path));
    this.#superproject = superproject;
  }

  /** False once a command has deleted its folder, or put a link in the way. */
  get isPresent(): boolean {
    return unlessMissing(() => fs.realpathSync.native(this.root)) === this.root;
  }

  /** Undefined if it has no files here, because the user has not checked it out. */
  get git(): WorktreeGit | undefined {
    if (!this.isPresent || !this.#borrow()) return undefined;

    const folders = { root: this.root, gitDir: this.gitDir, commonDir: this.gitDir };
    return new WorktreeGit(folders, this.#superproject.contain);
  }

  /** Puts its tracked files back as they were committed. */
  async restore(): Promise<void> {
    await this.git?.runRaw([['read-tree', '--reset', '-u', this.submodule.commit]]);
  }

  /** What `ls-files` lists in it with these flags, as raw text and from the worktree's root. */
  async list(flags: string[]): Promise<string[]> {
    const prefix = Buffer.from(`${this.submodule.path}/`).toString('latin1');
    const { git } = this;

    if (git) {
      return fields(await git.runRaw([['ls-files', '-z', ...flags]])).map((name) => prefix + name);
    }
    if (!this.isPresent || !flags.includes('--others')) return [];

    return fs
      .readdirSync(this.root, { withFileTypes: true, encoding: 'latin1' })
      .map((entry) => prefix + entry.name + (entry.isDirectory() ? '/' : ''));
  }

  async modified(): Promise<string[]> {
    return (
      (await this.list(['--modified']))
        .map(textOf)
        // Git takes a nested submodule's folder for a change. That one answers for itself.
        .filter(
          (path) =>
            !fs
              .statSync(join(this.#superproject.root, path), { throwIfNoEntry: false })
              ?.isDirectory(),
        )
    );
  }

  /** Written again for another commit, or for a repository that has moved. The index stays. */
  #borrow(): boolean {
    const { gitDir, commit } = this.submodule;
    if (!gitDir) return false;

    const { links, filters } = this.#superproject;
    const store = linkToStore(links, gitDir);
    const has = (file: string, line: string) => linesOf(join(this.gitDir, file))[0] === line;
    if (has('HEAD', commit) && has('objects/info/alternates', join(store, 'objects'))) return true;

    const config = withoutCredentials(fs.readFileSync(join(gitDir, 'config'), 'utf8'));
    writeBorrowingGit(this.gitDir, { store, config, filters, head: commit });
    return true;
  }
}
