import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { dependencyStamp, LIST_DEPENDENCY_FILES } from './git/lockfiles.ts';
import { dependencyFolderOf, everythingAmong, straysAmong, withFolders } from './git/provided.ts';
import type { Repository } from './git/repository.ts';
import { fields } from './git/run.ts';
import { Worktree } from './git/worktree.ts';
import { Includes } from './includes.ts';
import { type Layout, layoutOf, siteName } from './layout.ts';
import { removeTree } from './remove-tree.ts';
import { Shell } from './shell/shell.ts';
import type { Setup } from './workspace.ts';

const SETUP_TIMEOUT_MS = 30 * 60_000;

/** Unlike dependencies, what set-up writes here is made from the project's own sources. */
const BUILT =
  /^(?!.*\b(vendor|deps|site-packages|\.yarn)\/)(.*\/)?(dist|build|lib|out|(__)?generated(__)?)\/.*[^/]$/;

const REGISTRY_REFUSAL = /\b(E40[13]|ENEEDAUTH|ERR_PNPM_FETCH_40[13]|YN0041)\b/;
const TOKEN_ADVICE =
  'The sandbox withholds the tokens in ~/.npmrc. Put one that can only read in an ignored .npmrc ' +
  'of the repository, and name that file in .worktreeinclude.';
const OFFLINE_ADVICE =
  'It had no network, because the user has not approved it. Pass it with --setup to give it one.';

export interface SiteContext {
  repository: Repository;
  layout: Layout;
  shell: Shell;
  includes: Includes;
  copyIncludes: boolean;
}

export interface SiteOptions {
  repository: Repository;
  /** The run's private folder, outside the repository. */
  directory: string;
  sandbox: 'auto' | 'off';
  /** How many commands may run at once. */
  maxHeavy: number;
  /** Whether worktrees get the files that `.worktreeinclude` names. They are masked either way. */
  copyIncludes: boolean;
}

export function createSiteContext(options: SiteOptions): SiteContext {
  const { repository, sandbox, maxHeavy, copyIncludes } = options;
  const layout = layoutOf(options.directory);
  const includes = new Includes(repository);

  const shell = new Shell({
    sandbox,
    maxHeavy,
    repository,
    cacheDir: layout.cache,
    // A run's name is unique only within its repository. Its folder is unique on the machine.
    tag: digestOf(layout.worktrees).slice(0, 16),
    mask: (text) => includes.secrets.mask(text),
  });
  return { repository, layout, shell, includes, copyIncludes };
}

/** A worktree where commands run: a teammate's or the gate's, with its temp folder and set-up. */
export class Site {
  readonly slot: number;
  readonly root: string;
  readonly tempDir: string;
  readonly worktree: Worktree;
  readonly #context: SiteContext;

  constructor(context: SiteContext, slot: number) {
    this.slot = slot;
    this.root = join(context.layout.worktrees, siteName(slot));
    this.tempDir = join(context.layout.temp, siteName(slot));
    this.#context = context;

    this.worktree = new Worktree(context.repository, this.root, (argv, writable) =>
      context.shell.contain(argv, this, writable),
    );
  }

  /** Leaves nothing of the previous user but installed dependencies. */
  async reset(commit: string, ignored: 'keep' | 'remove'): Promise<void> {
    await removeTree(this.tempDir);
    await this.worktree.reset(commit, ignored);
    if (this.#context.copyIncludes) await this.#context.includes.copyInto(this.worktree);
  }

  /**
   * Runs set-up unless its output is in place, and returns what went wrong, if anything. All work
   * must be staged: set-up's changes to tracked files are undone, except in `regenerate`.
   */
  async setUp(
    setup: Setup | null,
    signal: AbortSignal,
    regenerate: string[] = [],
  ): Promise<string | null> {
    if (!setup) return null;

    const { worktree } = this;
    const isCurrent = worktree.installed === (await this.#digest(setup)) && this.#hasOutput();
    if (isCurrent && regenerate.length === 0) return null;

    const { shell } = this.#context;
    const strays = new Set(straysAmong(this.root, await worktree.untracked(), worktree.provided));
    worktree.installed = null;

    const result = await shell.run({ ...setup, site: this, timeoutMs: SETUP_TIMEOUT_MS, signal });
    await shell.killAll(this);

    worktree.provided = new Set(everythingAmong(this.root, await worktree.untracked(), strays));
    const keep = regenerate.length > 0 ? [['add', '--force', '--', ...regenerate]] : [];
    await worktree.run([...keep, ['checkout-index', '--all', '--force', '--index']]);
    signal.throwIfAborted();

    if (result.code === 0 && !result.timedOut) {
      worktree.installed = await this.#digest(setup);
      return null;
    }

    const ending = result.timedOut ? 'timed out' : `failed with exit code ${result.code}`;
    const failure = `The set-up command \`${setup.command}\` ${ending}:\n${result.output.trimEnd()}`;
    if (!(await shell.isSandboxed())) return failure;

    if (!setup.network) return `${failure}\n${OFFLINE_ADVICE}`;
    return REGISTRY_REFUSAL.test(result.output) ? `${failure}\n${TOKEN_ADVICE}` : failure;
  }

  /** If set-up built the project, the next reset deletes the build and set-up runs again. */
  dropBuild(): void {
    const { worktree } = this;
    const files = [...worktree.provided];
    const stays = (path: string) => dependencyFolderOf(path) || this.#context.includes.has(path);
    if (!files.some((path) => BUILT.test(path) && !stays(path))) return;

    // All else goes too: a tool that finds half of its output may take it for the whole.
    worktree.installed = null;
    worktree.provided = new Set(files.filter(stays).flatMap(withFolders));
  }

  /** A file that set-up made becomes work, to be committed, once an agent writes it on purpose. */
  adopt(path: string): void {
    const { worktree } = this;
    const file = relative(this.root, resolve(this.root, path));
    if (!worktree.provided.has(file) || this.#context.includes.has(file)) return;

    worktree.installed = null;
    worktree.provided = new Set([...worktree.provided].filter((other) => other !== file));
  }

  async #digest({ command }: Setup): Promise<string> {
    const stamp = dependencyStamp(fields(await this.worktree.run([LIST_DEPENDENCY_FILES])));
    return digestOf(`${command}\0${stamp}`);
  }

  /** False once a command has deleted, say, `node_modules`. */
  #hasOutput(): boolean {
    const { provided } = this.worktree;
    const tops = [...provided].filter((path) => !provided.has(`${dirname(path)}/`));
    return tops.every((path) => existsSync(join(this.root, path)));
  }
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
