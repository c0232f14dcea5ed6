import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import * as z from 'zod';
import { removeTree } from '../remove-tree.ts';
import { fetchFiles } from './partial-clone.ts';
import { dependencyFolderOf, isProvided, type Provided, straysAmong } from './provided.ts';
import { RecordFile } from './record.ts';
import type { Repository } from './repository.ts';
import { lackOfRoom } from './room.ts';
import { fields, GitError, type GitResult, git, gitArgv, spawnArgv } from './run.ts';

/** Wraps a command line in the sandbox, with these folders writable beside the worktree. */
export type Contain = (argv: string[], writable: string[]) => Promise<string[]>;

/** Every file, with the bytes that were committed, however the user's own checkout is set up. */
const SETTINGS = [
  'core.autocrlf=false',
  'core.safecrlf=false',
  'core.sparseCheckout=false',
  'core.ignoreStat=false',
  'submodule.recurse=false',
];

const stateSchema = z.object({
  /** The worktree's own folder under the repository's `.git`. */
  gitDir: z.string(),
  /** The commit whose files it held when it was last reset or saved. */
  holds: z.string(),
  /** A digest of the set-up whose output it has. */
  installed: z.string().nullable(),
});

type State = z.infer<typeof stateSchema>;

/** Git cannot work on what is in the worktree. A new worktree would not have the problem. */
export class BrokenWorktreeError extends GitError {}

const DISK_FULL = /No space left|quota exceeded/i;

/** Parallel `git worktree add` calls trip over each other's half-written folders. */
const registration = new Mutex();

/** One reusable, detached worktree. The caller keeps operations on it from overlapping. */
export class Worktree {
  readonly root: string;
  readonly #repository: Repository;
  readonly #contain: Contain;
  readonly #state: RecordFile<State>;
  readonly #providedFile: RecordFile<string[]>;
  #provided: Provided | undefined;

  constructor(repository: Repository, root: string, contain: Contain = async (argv) => argv) {
    this.root = root;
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
    return this.isRegistered && readPointer(join(this.root, '.git')) === this.#ownGitDir();
  }

  /** Makes it hold exactly `commit` and what was provided, creating or replacing it if need be. */
  async reset(commit: string, ignored: 'keep' | 'remove'): Promise<void> {
    const lack = lackOfRoom(this.root);
    if (lack) throw new GitError(lack);
    await fetchFiles(this.#repository, commit);

    if (this.isIntact) {
      try {
        return await this.#checkOut(commit, ignored);
      } catch (error) {
        if (!(error instanceof BrokenWorktreeError)) throw error;
      }
    }

    await this.#create(commit);
    await this.#checkOut(commit, ignored);
  }

  /** Puts `tree` in the files and the index, as uncommitted work on top of `base`. */
  async overlay(base: string, tree: string): Promise<void> {
    await this.#restore('keep', [
      ['read-tree', '--reset', '-u', tree],
      ['update-ref', '--no-deref', 'HEAD', base],
    ]);
  }

  /** Stages everybody's work, and none of the runtime's files, whatever was staged before. */
  async stage(base: string): Promise<{ tree: string; files: string[] }> {
    const listNew = [
      ...['ls-files', '-z', '--others', '--exclude-standard'],
      ...[...this.provided]
        .filter((path) => dependencyFolderOf(path) === path)
        .map((path) => `--exclude=/${path}`),
    ];
    const isWork = (path: string) => path.endsWith('/') || !isProvided(this.provided, textOf(path));
    const start = [['read-tree', '--reset', base], ['add', '--update'], listNew];
    let added = fields(await this.#runRaw(start)).filter(isWork);

    // Git lists a nested repository as a folder, and would commit a link in place of its files.
    // It looks inside once the index has an entry there.
    const decoys: string[] = [];
    for (let nested = foldersIn(added); nested.length > 0; nested = foldersIn(added)) {
      const entries = nested.map((folder) => `${folder}.partitur-decoy`);
      const input = entries.map((path) => `100644 ${base}\t${path}\0`).join('');
      decoys.push(...entries);
      added = fields(await this.#runRaw([['update-index', '-z', '--index-info'], listNew], input));
      added = added.filter(isWork);
    }

    const output = await this.#runRaw(
      [
        ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
        ['write-tree'],
        ['diff-index', '--cached', '--name-only', '-z', base],
      ],
      [...decoys, ...added].map((path) => `${path}\0`).join(''),
    );
    const cut = output.indexOf('\n');
    return { tree: output.slice(0, cut), files: fields(textOf(output.slice(cut + 1))) };
  }

  /** Notes that `commit`, which a ref keeps, has the files as they are now. */
  markSaved(commit: string): void {
    if (commit !== this.#known.holds) this.#state.set({ ...this.#known, holds: commit });
  }

  /** All that git does not track, ignored or not. A wholly untracked folder is one entry. */
  async untracked(): Promise<string[]> {
    return fields(await this.run([['ls-files', '-z', '--others', '--directory']]));
  }

  /** What removing the worktree would lose. */
  async unsaved(): Promise<string[]> {
    const flags = ['--name-only', '-z', '--no-renames', '--no-ext-diff'];
    const changed = await this.run([['diff', ...flags, this.#known.holds, '--']]);
    const strays = straysAmong(this.root, await this.untracked(), this.provided);
    return [...new Set([...fields(changed), ...strays])];
  }

  /** Deletes the folder and the repository's note of it, and no other worktree's. */
  async remove(): Promise<void> {
    const gitDir = this.#ownGitDir();
    await removeTree(this.root);
    if (gitDir) await removeTree(gitDir);
  }

  /** Moves a broken worktree out of the way. Its files may be work, so only the user deletes them. */
  setAside(): void {
    if (fs.lstatSync(this.root, { throwIfNoEntry: false })) {
      fs.renameSync(this.root, `${this.root}-broken-${Date.now()}`);
    }
  }

  /** Runs a command that only reads, for an agent. */
  async read(args: string[], signal?: AbortSignal): Promise<GitResult> {
    const argv = await this.#contain(this.#argv(args), []);
    return spawnArgv(this.root, argv, { accept: 'any', signal });
  }

  /** Runs git commands in turn and returns all that they print. They share one sandbox start. */
  async run(commands: string[][]): Promise<string> {
    return textOf(await this.#runRaw(commands));
  }

  /** Takes and gives one character for each byte, so a name that is not UTF-8 comes back whole. */
  async #runRaw(commands: string[][], input = ''): Promise<string> {
    const { gitDir } = this.#known;
    // Whoever held these has been killed, by the runtime or by a crash.
    for (const lock of ['index.lock', 'HEAD.lock']) fs.rmSync(join(gitDir, lock), { force: true });

    const script = commands.map((args) => this.#argv(args).map(quote).join(' ')).join(' && ');
    const writable = [gitDir, join(this.#repository.commonDir, 'objects')];
    const argv = await this.#contain(['sh', '-c', script], writable);
    const { code, stdout, stderr } = await spawnArgv(this.root, argv, {
      input: bytesOf(input),
      encoding: 'latin1',
      accept: 'any',
    });
    if (code === 0) return stdout;

    const Failure = code === -1 || DISK_FULL.test(stderr) ? GitError : BrokenWorktreeError;
    throw new Failure(`git failed in ${this.root}: ${stderr.trim()}`);
  }

  /** Naming both folders means that git never searches, so it never finds another repository. */
  #argv(args: string[]): string[] {
    return gitArgv(
      [`--git-dir=${this.#known.gitDir}`, `--work-tree=${this.root}`, ...args],
      SETTINGS,
    );
  }

  get #known(): State {
    if (!this.#state.value) throw new GitError(`The worktree ${this.root} is missing.`);
    return this.#state.value;
  }

  /** Git hands a pruned worktree's name to the next one, so the folder must point back here. */
  #ownGitDir(): string | undefined {
    const gitDir = this.#state.value?.gitDir;
    if (!gitDir || dirname(gitDir) !== join(this.#repository.commonDir, 'worktrees')) return;

    return readPointer(join(gitDir, 'gitdir')) === join(this.root, '.git') ? gitDir : undefined;
  }

  async #checkOut(commit: string, ignored: 'keep' | 'remove'): Promise<void> {
    await this.#restore(ignored, [['checkout', '--quiet', '--force', '--detach', commit]]);
    this.markSaved(commit);
  }

  /** Runs commands that set the tracked files, then deletes what nobody provided. */
  async #restore(ignored: 'keep' | 'remove', commands: string[][]): Promise<void> {
    const list = ['ls-files', '-z', '--others', '--directory'];
    if (ignored === 'keep') list.push('--exclude-standard', '--no-empty-directory');

    const untracked = fields(await this.#runRaw([...commands, list]));
    const bytes = new Map(
      untracked.map((path) => [textOf(path), bytesOf(path.replace(/\/$/, ''))]),
    );

    for (const path of straysAmong(this.root, [...bytes.keys()], this.provided)) {
      const name = bytes.get(path) ?? Buffer.from(path);
      await removeTree(Buffer.concat([Buffer.from(`${this.root}/`), name]));
    }
  }

  async #create(commit: string): Promise<void> {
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
    this.#state.set({ gitDir, holds: commit, installed: null });
  }
}

/** The path in one of the two files that tie a worktree to its repository. */
function readPointer(file: string): string | undefined {
  if (!fs.lstatSync(file, { throwIfNoEntry: false })?.isFile()) return;

  return resolve(dirname(file), fs.readFileSync(file, 'utf8').replace(/^gitdir: |\n$/g, ''));
}

const bytesOf = (raw: string) => Buffer.from(raw, 'latin1');
const textOf = (raw: string) => bytesOf(raw).toString();

function foldersIn(paths: string[]): string[] {
  return paths.filter((path) => path.endsWith('/'));
}

function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
