import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Authorship } from './authorship.ts';
import { BareCheckout, type BareContext } from './bare-checkout.ts';
import { digestOf } from './digest.ts';
import { LIST_DEPENDENCY_FILES } from './git/lockfiles.ts';
import {
  dependencyFolderOf,
  everythingAmong,
  straysAmong,
  topsOf,
  withFolders,
} from './git/provided.ts';
import type { Includes } from './includes.ts';
import { checkoutName } from './layout.ts';
import { warningFor } from './left-out.ts';
import { removeTree } from './remove-tree.ts';
import type { InstallCopies } from './set-up/install-copies.ts';
import type { Installer } from './set-up/installer.ts';
import type { CommandResult } from './shell/report.ts';
import type { Grants, Setup } from './workspace.ts';

export interface CheckoutContext extends BareContext {
  includes: Includes;
  copyIncludes: boolean;
  base: string | undefined;
  grants: () => Grants;
  env: NodeJS.ProcessEnv;
  installer: Installer;
  copies: InstallCopies;
  /** Gives `work` a checkout that is removed afterwards. */
  onTrial<Result>(work: (checkout: Checkout) => Promise<Result>): Promise<Result>;
}

/** A worktree where commands run: a teammate's or the check's, with its temp folder and set-up. */
export class Checkout extends BareCheckout {
  readonly authorship: Authorship;
  readonly #context: CheckoutContext;

  constructor(context: CheckoutContext, slot: number) {
    super(context, slot, checkoutName(slot));
    this.authorship = new Authorship(this.root);
    this.#context = context;
  }

  /** Leaves nothing of the previous user but installed dependencies. Says whether there was none. */
  async reset(commit: string, ignored: 'keep' | 'remove'): Promise<{ isNew: boolean }> {
    await removeTree(this.tempDir);
    const { isNew } = await this.worktree.reset(commit, ignored);

    await (isNew ? removeTree(this.privateDir) : this.home.tidy());
    await this.copyIncludes();
    return { isNew };
  }

  async copyIncludes(): Promise<void> {
    if (this.#context.copyIncludes) await this.#context.includes.copyInto(this.worktree);
  }

  /** Makes it a set-up checkout of `commit`, and returns the set-up's result if that failed. */
  async prepare(
    commit: string,
    ignored: 'keep' | 'remove',
    setup: Setup | null,
    signal: AbortSignal,
  ): Promise<CommandResult | null> {
    const { base, shell, copies } = this.#context;
    const { isNew } = await this.reset(commit, ignored);
    if (!setup || (await this.#isSetUp(setup))) return null;

    const isUsersOwn = commit === base && (setup.network || setup.detected === true);
    const isPristine = isUsersOwn && (await shell.isSandboxed());
    if (isPristine && !isNew) {
      // It may get the open network, so nothing that an agent left here may run with it.
      await this.remove();
      await this.reset(commit, 'remove');
    }
    if (!isNew && !isPristine) return this.#install(setup, null, signal, []);

    const stamp = await this.#stamp(setup);
    const install = () => this.#install(setup, isPristine ? stamp : null, signal, []);
    return copies.provide({ checkout: this, commit, setup, stamp }, install, signal);
  }

  /**
   * Runs set-up on the files as they are, unless its output is in place. All work must be staged:
   * set-up's changes to tracked files are undone, except in `regenerate`.
   */
  async setUp(
    setup: Setup | null,
    signal: AbortSignal,
    regenerate: string[] = [],
  ): Promise<CommandResult | null> {
    if (!setup || (regenerate.length === 0 && (await this.#isSetUp(setup)))) return null;
    return this.#install(setup, null, signal, regenerate);
  }

  /** Whether its install was made by another command, or names a path that commands no longer see. */
  async hasForeignInstall(setup: Setup): Promise<boolean> {
    return this.worktree.installed?.startsWith(await this.#identity(setup)) === false;
  }

  /** The next reset deletes all that set-up made in the worktree, and set-up runs again. */
  dropInstall(): void {
    const { worktree } = this;
    if (!worktree.isRegistered) return;

    const included = [...worktree.provided].filter((path) => this.#context.includes.has(path));
    worktree.installed = null;
    worktree.provided = new Set(included.flatMap(withFolders));
  }

  /**
   * A file that an agent writes on purpose is work, even if set-up made it. Returns a warning if
   * no commit will have it all the same.
   */
  async noteWritten(path: string): Promise<string | null> {
    const { worktree } = this;
    const [file] = this.authorship.note('written', [path]);
    if (!file) return null;

    if (worktree.provided.has(file) && !this.#context.includes.has(file)) {
      worktree.installed = null;
      worktree.provided = new Set([...worktree.provided].filter((other) => other !== file));
    }
    return warningFor(this.#context.repository, worktree, file);
  }

  async remove(): Promise<void> {
    await Promise.all([
      this.worktree.remove(),
      removeTree(this.privateDir),
      removeTree(this.tempDir),
    ]);
  }

  /** `pristine` is the stamp of a checkout that may have the open network. */
  async #install(setup: Setup, pristine: string | null, signal: AbortSignal, regenerate: string[]) {
    const { worktree } = this;
    if (await this.hasForeignInstall(setup)) {
      const folders = [...worktree.provided].filter((path) => dependencyFolderOf(path) === path);
      for (const folder of folders) await removeTree(resolve(this.root, folder));
      await removeTree(this.privateDir);
    }

    const strays = new Set(straysAmong(this.root, await worktree.untracked(), worktree.provided));
    worktree.installed = null;

    const result = await this.#context.installer
      .run(this, setup, pristine, signal)
      .finally(async () => {
        worktree.provided = new Set(everythingAmong(this.root, await worktree.untracked(), strays));
        this.home.keep();

        const keep = regenerate.length > 0 ? [['add', '--force', '--', ...regenerate]] : [];
        await worktree.run([...keep, ['checkout-index', '--all', '--force', '--index']]);
        for (const submodule of await worktree.submodules()) await submodule.restore();
      });
    if (result.code !== 0) return result;

    worktree.installed = pristine ?? (await this.#stamp(setup));
    return null;
  }

  async #isSetUp(setup: Setup): Promise<boolean> {
    const { installed } = this.worktree;
    return installed !== null && installed === (await this.#stamp(setup)) && this.#hasOutput();
  }

  async #identity({ command }: Setup): Promise<string> {
    const root = await this.#context.shell.rootFor(this);
    return digestOf(command, root === this.root ? '' : root);
  }

  /** Changes whenever the command or the dependencies to install do. */
  async #stamp(setup: Setup): Promise<string> {
    const dependencies = await this.worktree.run([LIST_DEPENDENCY_FILES]);
    return `${await this.#identity(setup)}-${digestOf(dependencies)}`;
  }

  /** False once a command has deleted, say, `node_modules`. */
  #hasOutput(): boolean {
    return topsOf(this.worktree.provided).every((path) => existsSync(join(this.root, path)));
  }
}
