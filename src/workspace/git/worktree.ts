import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Mutex } from 'async-mutex';
import * as z from 'zod';
import { lackOfRoom } from '../disk-space.ts';
import { linksBeside } from '../layout.ts';
import { RecordFile } from '../record-file.ts';
import { removeTree } from '../remove-tree.ts';
import { linkFilterState } from './borrowing.ts';
import { excludingByProducts } from './by-products.ts';
import { filterNames, gitSettings } from './config.ts';
import { fetchFiles } from './partial-clone.ts';
import { hasOwnGit, putFolderAt, putPointerAt, readPointer } from './pointer.ts';
import { type Provided, straysAmong, withFolders } from './provided.ts';
import type { Repository } from './repository.ts';
import { fields, GitError, git } from './run.ts';
import { type Staged, stage } from './stage.ts';
import { SubmoduleCheckout } from './submodule-checkout.ts';
import { submodulesAt } from './submodules.ts';
import { BrokenWorktreeError, bytesOf, type Contain, textOf, WorktreeGit } from './worktree-git.ts';

const stateSchema = z.object({
  /** The worktree's own folder under the repository's `.git`. */
  gitDir: z.string(),
  holds: z.string(),
  /** A digest of the set-up whose output it has. */
  installed: z.string().nullable(),
});

type State = z.infer<typeof stateSchema>;

/** Parallel `git worktree add` calls trip over each other's half-written folders. */
const registration = new Mutex();

/** One reusable, detached worktree. The caller keeps operations on it from overlapping. */
export class Worktree {
  readonly root: string;
  /** The folder of links to the user's git folders. */
  readonly links: string;
  readonly #repository: Repository;
  readonly #contain: Contain;
  readonly #state: RecordFile<State>;
  readonly #providedFile: RecordFile<string[]>;
  #provided: Provided | undefined;

  constructor(repository: Repository, root: string, contain: Contain = async (argv) => argv) {
    this.root = root;
    this.links = linksBeside(root);
    this.#repository = repository;
    this.#contain = contain;
    this.#state = new RecordFile(`${root}.json`, stateSchema);
    this.#providedFile = new RecordFile(`${root}.provided.json`, z.array(z.string()));
  }

  get provided(): Provided {
    this.#provided ??= new Set(this.#providedFile.value);
    return this.#provided;
  }

  set provided(paths: Provided) {
    this.#providedFile.set([...paths]);
    this.#provided = paths;
  }

  get installed(): string | null {
    return this.#known.installed;
  }

  set installed(installed: string | null) {
    if (installed !== this.installed) this.#state.set({ ...this.#known, installed });
  }

  /** The commit whose files it held when it was last reset or saved. */
  get holds(): string {
    return this.#known.holds;
  }

  /** A quick look, for paths too hot for `isIntact`. */
  get isPresent(): boolean {
    return fs.existsSync(join(this.root, '.git'));
  }

  /** Whether the folder is there and the repository still knows it. Its files can be saved. */
  get isRegistered(): boolean {
    const isFolder = fs.lstatSync(this.root, { throwIfNoEntry: false })?.isDirectory() ?? false;
    return isFolder && this.#ownGitDir() !== undefined;
  }

  /** Whether git started inside it finds this worktree, too. */
  get isIntact(): boolean {
    if (!this.isRegistered) return false;

    const pointer = readPointer(join(this.root, '.git'));
    return hasOwnGit(this.root) || pointer === this.gitDir || pointer === this.#known.gitDir;
  }

  /** Its folder under the repository's `.git`, wherever the repository is now. */
  get gitDir(): string {
    return join(this.#repository.commonDir, 'worktrees', basename(this.#known.gitDir));
  }

  /**
   * Makes it hold exactly `commit` and what was provided, creating or replacing it if need be.
   * Says whether it is new.
   */
  async reset(commit: string, ignored: 'keep' | 'remove'): Promise<{ isNew: boolean }> {
    const lack = lackOfRoom(this.root);
    if (lack) throw new GitError(lack);
    await fetchFiles(this.#repository, commit);

    if (this.isIntact) {
      try {
        await this.restorePointer();
        await this.#checkOut(commit, ignored);
        return { isNew: false };
      } catch (error) {
        if (!(error instanceof BrokenWorktreeError)) throw error;
      }
    }

    await this.create(commit);
    await this.#checkOut(commit, ignored);
    return { isNew: true };
  }

  /** Registers it anew, with no files yet. */
  async create(commit: string): Promise<void> {
    this.setAside();
    fs.mkdirSync(dirname(this.root), { recursive: true, mode: 0o700 });
    this.provided = new Set();

    // Forcing twice takes over the registration of a folder that was deleted or half made.
    const flags = ['--force', '--force', '--detach', '--no-checkout'];
    const add = () => git(this.#repository.root, ['worktree', 'add', ...flags, this.root, commit]);
    // The second try is for a race with another run's process, which the mutex cannot see.
    await registration.runExclusive(() => add().catch(add));

    const gitDir = readPointer(join(this.root, '.git'));
    if (!gitDir) throw new GitError(`Git made no worktree at ${this.root}.`);
    linkFilterState(gitDir, '../..', filterNames(await gitSettings(this.#repository)));
    this.#state.set({ gitDir, holds: commit, installed: null });
  }

  /** Puts a git folder, which `write` fills, in the place of its `.git` file. */
  async replacePointer(write: (folder: string) => void): Promise<void> {
    if (!this.isIntact) throw new GitError(`The worktree ${this.root} is missing or broken.`);
    await putFolderAt(this.root, write);
  }

  /** Undoes that, also after a crash, and follows a repository that was moved. */
  async restorePointer(): Promise<void> {
    if (!this.isIntact) return;

    const { gitDir } = this;
    if (hasOwnGit(this.root)) {
      const present = (await this.submodules()).filter(({ isPresent }) => isPresent);
      await Promise.all(present.map(({ root }) => removeTree(join(root, '.git'))));
    }
    await putPointerAt(this.root, gitDir);
    if (gitDir !== this.#known.gitDir) this.#state.set({ ...this.#known, gitDir });
  }

  /** Puts `tree` in the files and the index, as uncommitted work on top of `base`. `spare` stays. */
  async overlay(base: string, tree: string, spare: string[] = []): Promise<void> {
    const commands = [
      ['read-tree', '--reset', '-u', tree],
      ['update-ref', '--no-deref', 'HEAD', base],
    ];
    await this.#restore(base, 'keep', commands, new Set(spare.flatMap(withFolders)));
  }

  /** Stages everybody's work, and none of the runtime's files, whatever was staged before. */
  async stage(base: string, meant: ReadonlySet<string>, tracked = base): Promise<Staged> {
    const kept = (await this.submodules(tracked)).filter(({ isPresent }) => isPresent);
    const links = kept.map(({ submodule }) => submodule).filter(({ isNested }) => !isNested);
    return stage(this.git, { base, tracked, provided: this.provided, meant, submodules: links });
  }

  async submodules(commit = this.holds): Promise<SubmoduleCheckout[]> {
    const found = await submodulesAt(this.#repository, commit);
    if (found.length === 0) return [];

    const { root, gitDir, links } = this;
    const filters = filterNames(await gitSettings(this.#repository));
    const superproject = { root, gitDir, links, filters, contain: this.#contain };
    return found.map((submodule) => new SubmoduleCheckout(submodule, superproject));
  }

  /** Notes that `commit`, which a ref keeps, has the files as they are now. */
  markSaved(commit: string): void {
    if (commit !== this.holds) this.#state.set({ ...this.#known, holds: commit });
  }

  /** All that git does not track, ignored or not. A wholly untracked folder is one entry. */
  async untracked(ownFlags: string[] = []): Promise<string[]> {
    const flags = ['--others', '--directory'];
    const own = fields(await this.git.runRaw([['ls-files', '-z', ...flags, ...ownFlags]]));
    const inner = await Promise.all((await this.submodules()).map((one) => one.list(flags)));
    return [...own, ...inner.flat()].map(textOf);
  }

  /** The ignored files and folders that nobody provided and no save holds, so commands made them. */
  async built(): Promise<string[]> {
    const flags = ['--ignored', '--exclude-standard', `--with-tree=${this.holds}`];
    return straysAmong(this.root, await this.untracked(flags), this.provided);
  }

  /** Deletes the folder and the repository's note of it, and no other worktree's. */
  async remove(dispose: (folder: string) => Promise<void> = removeTree): Promise<void> {
    const gitDir = this.#ownGitDir();
    await dispose(this.root);
    if (gitDir) await removeTree(gitDir);
  }

  /** Moves a broken worktree out of the way. Its files may be work, so only the user deletes them. */
  setAside(): void {
    if (fs.lstatSync(this.root, { throwIfNoEntry: false })) {
      fs.renameSync(this.root, `${this.root}-broken-${Date.now()}`);
    }
  }

  /** Runs git commands in turn and returns all that they print. They share one sandbox start. */
  async run(commands: string[][]): Promise<string> {
    return textOf(await this.git.runRaw(commands));
  }

  get git(): WorktreeGit {
    const { commonDir } = this.#repository;
    return new WorktreeGit({ root: this.root, gitDir: this.gitDir, commonDir }, this.#contain);
  }

  get #known(): State {
    if (!this.#state.value) throw new GitError(`The worktree ${this.root} is missing.`);
    return this.#state.value;
  }

  /** Git hands a pruned worktree's name to the next one, so the folder must point back here. */
  #ownGitDir(): string | undefined {
    if (!this.#state.value) return;

    const { gitDir } = this;
    return readPointer(join(gitDir, 'gitdir')) === join(this.root, '.git') ? gitDir : undefined;
  }

  async #checkOut(commit: string, ignored: 'keep' | 'remove'): Promise<void> {
    await this.#restore(commit, ignored, [['checkout', '--quiet', '--force', '--detach', commit]]);
    this.markSaved(commit);
  }

  /** Runs commands that set the tracked files to `commit`, then deletes what nobody provided. */
  async #restore(
    commit: string,
    ignored: 'keep' | 'remove',
    commands: string[][],
    spare?: ReadonlySet<string>,
  ): Promise<void> {
    const flags = ['--others', '--directory'];
    if (ignored === 'keep') flags.push('--exclude-standard', '--no-empty-directory');

    // Work that goes on keeps its by-products. The next user of the worktree gets none.
    const list = ['ls-files', '-z', ...(spare ? [excludingByProducts(this.gitDir)] : []), ...flags];
    const untracked = fields(await this.git.runRaw([...commands, list]));
    for (const submodule of await this.submodules(commit)) {
      await submodule.restore();
      untracked.push(...(await submodule.list(flags)));
    }
    const bytes = new Map(
      untracked.map((path) => [textOf(path), bytesOf(path.replace(/\/$/, ''))]),
    );

    for (const path of straysAmong(this.root, [...bytes.keys()], this.provided)) {
      if (spare?.has(path)) continue;

      const name = bytes.get(path) ?? Buffer.from(path);
      await removeTree(Buffer.concat([Buffer.from(`${this.root}/`), name]));
    }
  }
}
