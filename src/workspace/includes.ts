import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { keysIn } from '../project/model-keys.ts';
import type { Environment } from './environment.ts';
import { textOf } from './files/encoding.ts';
import { credentialsIn } from './git/credentials.ts';
import { withFolders } from './git/provided.ts';
import type { Repository } from './git/repository.ts';
import { fields, GitError, gitArgv, gitEnvironment } from './git/run.ts';
import type { Worktree } from './git/worktree.ts';
import { removeTree } from './remove-tree.ts';
import { Secrets } from './secrets.ts';

const LIST = '.worktreeinclude';

/** Larger files are data, such as a database, and are not searched for secrets. */
const LARGEST_CONFIG_BYTES = 2 ** 20;

/** A shorter provider key is a placeholder for a local server, such as its name. */
const SHORTEST_KEY = 20;

/**
 * What the user hands to commands beside the repository, and the secrets in it: the ignored files
 * that `.worktreeinclude` names, and the variables that `--env` names.
 */
export class Includes {
  readonly #root: string;
  readonly #secrets = new Secrets();
  readonly #variables: () => Environment;
  #paths: string[] | undefined;
  #learned = '';

  constructor({ root, commonDir }: Repository, variables: () => Environment) {
    this.#root = root;
    this.#variables = variables;

    // A command can come across these too, above all where there is no sandbox.
    const config = fs.readFileSync(join(commonDir, 'config'), 'utf8');
    this.#secrets.add(credentialsIn(config));
    this.#secrets.add(keysIn(process.env).filter((key) => key.length >= SHORTEST_KEY));
  }

  /** Read on first use, synchronously: no text may slip out before they are known. */
  get secrets(): Secrets {
    this.#load();
    this.variables();
    return this.#secrets;
  }

  get paths(): string[] {
    return this.#load();
  }

  variables(): Environment {
    const variables = this.#variables();
    const text = Object.entries(variables)
      .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
      .join('\n');

    if (text !== this.#learned) this.#secrets.learnVariables(variables);
    this.#learned = text;
    return variables;
  }

  /** For tracked files that a filter decrypts. What the repository keeps secret, so does the run. */
  learnFiles(paths: string[]): void {
    for (const path of paths) this.#learn(path);
  }

  has(path: string): boolean {
    return this.#load().includes(path);
  }

  /** Gives the worktree fresh copies, never links: what it does to them must not reach the user. */
  async copyInto(worktree: Worktree): Promise<void> {
    // The run's commits may track a file that the user has since taken out of git.
    const isFree = (path: string) =>
      worktree.provided.has(path) || !fs.existsSync(join(worktree.root, path));
    const paths = this.#load().filter((path) => this.#learn(path) && isFree(path));
    const needed = paths.flatMap(withFolders);
    if (needed.some((path) => !worktree.provided.has(path))) {
      worktree.provided = new Set([...worktree.provided, ...needed]);
    }

    for (const path of paths) {
      const folders = withFolders(path).slice(0, -1);
      if (!folders.every((folder) => ensureFolder(resolve(worktree.root, folder)))) continue;

      const copy = join(worktree.root, path);
      await removeTree(copy);
      await fs.promises.copyFile(join(this.#root, path), copy, fs.constants.COPYFILE_FICLONE);
    }
  }

  #load(): string[] {
    this.#paths ??= this.#find().filter((path) => this.#learn(path));
    return this.#paths;
  }

  /** Notes the file's present secrets. False if it is not, or no longer, a file. */
  #learn(path: string): boolean {
    const file = join(this.#root, path);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return false;

    if (stats.size <= LARGEST_CONFIG_BYTES) this.#secrets.learn(textOf(fs.readFileSync(file)));
    return true;
  }

  #find(): string[] {
    const list = join(this.#root, LIST);
    if (!fs.existsSync(list)) return [];

    const patterns = textOf(fs.readFileSync(list))
      .split(/[\r\n]/)
      .map((line) => line.trim())
      .filter((line) => line && !line.startsWith('#'));
    if (patterns.length === 0) return [];

    const args = ['ls-files', '-z', '--others', '--ignored'];
    args.push(...patterns.map((pattern) => `--exclude=${pattern}`));
    // A bare `.env` also matches the samples that installed packages ship.
    if (!patterns.some((pattern) => pattern.includes('node_modules'))) {
      args.push('--', ':(exclude,glob)**/node_modules/**');
    }
    return fields(this.#git(['check-ignore', '-z', '--stdin'], this.#git(args)));
  }

  #git(args: string[], input = ''): string {
    const { status, stdout, stderr } = spawnSync('git', gitArgv(args).slice(1), {
      cwd: this.#root,
      env: gitEnvironment(),
      input,
      encoding: 'utf8',
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    if (status === 0 || status === 1) return stdout;

    throw new GitError(`Cannot list the files that ${LIST} names: ${stderr}`);
  }
}

/** False when something else has the name. A link there could lead a copy out of the worktree. */
function ensureFolder(path: string): boolean {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats) fs.mkdirSync(path);
  return stats?.isDirectory() ?? true;
}
