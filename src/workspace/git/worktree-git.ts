import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuoted } from '../../../machines/shared/text.ts';
import { lackOfRoom } from '../disk-space.ts';
import { unlockTree } from '../remove-tree.ts';
import { CHECKOUT_SETTINGS } from './borrowing.ts';
import { GitError, type GitResult, gitArgv, spawnArgv } from './run.ts';

/** Wraps a command line in the sandbox, with these folders writable beside the worktree. */
export type Contain = (argv: string[], writable: string[]) => Promise<string[]>;

/** Git cannot work on what is in the worktree. A new worktree would not have the problem. */
export class BrokenWorktreeError extends GitError {}

const SETTINGS = [
  ...Object.entries(CHECKOUT_SETTINGS).map((setting) => setting.join('=')),
  // A file that the user has not fetched stays a pointer, as it is in their checkout.
  'lfs.skipDownloadErrors=true',
];

/** The machine's faults. Git names a full disk in several ways, and sometimes not at all. */
const CANNOT_WRITE =
  /No space left|quota exceeded|Out of (diskspace|memory)|write error|unable to write|Input\/output error/i;

/** Raw text has one character for each byte, so a name that is not UTF-8 survives in it. */
export const bytesOf = (raw: string) => Buffer.from(raw, 'latin1');
export const textOf = (raw: string) => bytesOf(raw).toString();

interface Folders {
  root: string;
  gitDir: string;
  commonDir: string;
}

/** Runs git in one worktree, contained as an agent's commands are. */
export class WorktreeGit {
  readonly #folders: Folders;
  readonly #contain: Contain;

  constructor(folders: Folders, contain: Contain) {
    this.#folders = folders;
    this.#contain = contain;
  }

  get root(): string {
    return this.#folders.root;
  }

  get gitDir(): string {
    return this.#folders.gitDir;
  }

  async read(args: string[], signal?: AbortSignal): Promise<GitResult> {
    const argv = await this.#contain(this.#argv(args), []);
    return spawnArgv(this.#folders.root, argv, { accept: 'any', signal });
  }

  /** Runs commands that may write, and are safe to repeat. It takes and gives raw text. */
  async runRaw(commands: string[][], input = ''): Promise<string> {
    return (await this.runParts([commands], input)).join('');
  }

  /**
   * The same for several lists of commands, which share one sandbox start and have an output each.
   * The input of the second list may be made from the output of the first.
   */
  async runParts(parts: string[][][], input: string | ((first: string) => string)) {
    const { root, gitDir, commonDir } = this.#folders;
    // Whoever held these has been killed, by the runtime or by a crash.
    for (const lock of ['index.lock', 'HEAD.lock', 'reftable/tables.list.lock']) {
      rmSync(join(gitDir, lock), { force: true });
    }

    const mark = randomUUID();
    const script = parts
      .map((part) => part.map((args) => this.#argv(args).map(shellQuoted).join(' ')).join(' && '))
      .join(` && printf ${mark} && `);
    const given =
      typeof input === 'string'
        ? { input: bytesOf(input) }
        : { reply: { prompt: mark, to: (first: string) => bytesOf(input(first)) } };
    const stores = ['objects', 'lfs'].map((name) => join(commonDir, name)).filter(existsSync);
    const argv = await this.#contain(['sh', '-c', script], [gitDir, ...stores]);
    const attempt = () => spawnArgv(root, argv, { ...given, encoding: 'latin1', accept: 'any' });

    let result = await attempt();
    // Git gives up on a file that a command has locked, and skips such a folder with a warning.
    if (result.stderr.includes('Permission denied')) {
      result = await unlockTree(root).then(attempt, () => result);
    }

    const { code, stdout, stderr } = result;
    if (code === 0) return stdout.split(mark);

    const failure = `git failed in ${root}: ${stderr.trim()}`;
    const lack = lackOfRoom(root) ?? lackOfRoom(commonDir);
    if (lack || CANNOT_WRITE.test(stderr)) {
      const cause = lack ?? 'Git cannot write, as when a disk is full. Make room.';
      throw new GitError(`${cause} Then run \`partitur resume\`; no work is lost.\n${failure}`);
    }
    throw code === -1 ? new GitError(failure) : new BrokenWorktreeError(failure);
  }

  /** Naming both folders means that git never searches, so it never finds another repository. */
  #argv(args: string[]): string[] {
    const { root, gitDir } = this.#folders;
    return gitArgv(['-C', root, `--git-dir=${gitDir}`, `--work-tree=${root}`, ...args], SETTINGS);
  }
}
