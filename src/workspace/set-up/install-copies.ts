import * as fs from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Semaphore } from 'async-mutex';
import { unlessMissing } from '../../store/disk.ts';
import { acquire } from '../acquire.ts';
import { copyTree } from '../copy-tree.ts';
import { type Provided, topsOf } from '../git/provided.ts';
import type { Repository } from '../git/repository.ts';
import type { Worktree } from '../git/worktree.ts';
import { CHECK_SLOT, type Layout } from '../layout.ts';
import { needsNetwork } from '../network/network.ts';
import { removeTree } from '../remove-tree.ts';
import type { CheckoutHandle } from '../sandbox/checkout-handle.ts';
import type { CommandResult } from '../shell/report.ts';
import type { Shell } from '../shell/shell.ts';
import type { Grants, Setup } from '../workspace.ts';
import { isKnown, isNpm, namesPath, namesSlot, notesFileTimes } from './copyable.ts';
import { isPlainInstall } from './plain-install.ts';

interface Options {
  repository: Repository;
  layout: Layout;
  shell: Shell;
  /** The user's own commit. */
  base: string | undefined;
  grants: () => Grants;
}

interface Checkout extends CheckoutHandle {
  slot: number;
  worktree: Worktree;
  copyIncludes(): Promise<void>;
}

/** A checkout that was made just now, so that no agent has touched it. */
interface NewCheckout {
  checkout: Checkout;
  commit: string;
  setup: Setup;
  /** Stands for the command and the dependencies that it installs. */
  stamp: string;
}

interface Saved {
  /** Holds each of the provided paths' tops under its number, and the private folder. */
  folder: string;
  provided: Provided;
  isPlain: boolean;
}

interface Original {
  /** Held until the install is saved, or is known not to be. */
  making: Semaphore;
  saved?: Saved;
}

const PRIVATE = 'private';

/**
 * Saves the first install of the user's own commit before anything else runs there, and gives each
 * teammate's new worktree a full copy. The check takes none. Only this process knows of what it
 * saved, so a crash leaves nothing that could be taken for a whole install.
 */
export class InstallCopies {
  readonly #options: Options;
  readonly #originals = new Map<string, Original>();
  readonly #copying = new Semaphore(availableParallelism());

  constructor(options: Options) {
    this.#options = options;
  }

  /** Copies an install into it where that is sound, and otherwise has it `install`. */
  async provide(
    target: NewCheckout,
    install: () => Promise<CommandResult | null>,
    signal: AbortSignal,
  ): Promise<CommandResult | null> {
    const { checkout, commit, stamp } = target;
    const original = this.#originals.get(stamp);
    if (!original) return commit === this.#options.base ? this.#make(target, install) : install();
    if (checkout.slot <= CHECK_SLOT) return install();

    (await acquire(original.making, signal))();
    const { saved } = original;
    const isCopied = saved && (await this.#copy(saved, target, signal).catch(() => false));
    signal.throwIfAborted();
    return isCopied ? null : install();
  }

  async #make(source: NewCheckout, install: () => Promise<CommandResult | null>) {
    const { checkout, setup, commit, stamp } = source;
    const original: Original = { making: new Semaphore(0) };
    this.#originals.set(stamp, original);

    try {
      const { repository, shell } = this.#options;
      const seesOwnPath = (await shell.rootFor(checkout)) === checkout.root;
      const isCandidate = seesOwnPath ? isNpm(setup) : isKnown(setup);
      const isPlain = isCandidate && (await isPlainInstall(repository, commit, setup));
      const isCopyable = (seesOwnPath ? isPlain : isCandidate) && !(await namesSlot(checkout.root));

      if (isCopyable) {
        // After a failure, the next new checkout tries again.
        const failure = await install().catch((error) => {
          this.#originals.delete(stamp);
          throw error;
        });
        if (failure) this.#originals.delete(stamp);
        else original.saved = await this.#save(source, { isPlain, seesOwnPath });
        return failure;
      }
    } finally {
      original.making.release();
    }
    return install();
  }

  /** Without it, the others only take longer, so a save that fails is dropped. */
  async #save(
    { checkout, stamp }: NewCheckout,
    { isPlain, seesOwnPath }: { isPlain: boolean; seesOwnPath: boolean },
  ): Promise<Saved | undefined> {
    const { cache } = this.#options.layout;
    const folder = join(cache, `install-${stamp}`);
    const { provided } = checkout.worktree;

    try {
      for (const place of [checkout.root, checkout.privateDir].filter(exists)) {
        if (await notesFileTimes(place)) return;
      }

      await removeTree(folder);
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      for (const [name, path] of partsOf(checkout, provided)) {
        if (exists(path)) await copyTree(path, join(folder, name));
      }

      const holdsOwnPath = async () => {
        await removeTree(join(folder, PRIVATE, 'home/.npm/_logs'));
        return namesPath(folder, dirname(cache));
      };
      if (!seesOwnPath || !(await holdsOwnPath())) return { folder, provided, isPlain };
    } catch {}
    await removeTree(folder);
  }

  /** Says whether it did. What a failure or a crash leaves is an install that was cut short. */
  async #copy(saved: Saved, target: NewCheckout, signal: AbortSignal): Promise<boolean> {
    const { checkout, stamp } = target;
    const { worktree, home } = checkout;
    if (!(await this.#suits(saved, target))) return false;

    const draft = join(checkout.tempDir, 'install');
    fs.mkdirSync(checkout.tempDir, { recursive: true, mode: 0o700 });
    fs.mkdirSync(dirname(checkout.privateDir), { recursive: true, mode: 0o700 });
    const release = await acquire(this.#copying, signal);

    try {
      await copyTree(saved.folder, draft, signal).finally(release);

      // First, so that no part of it is ever taken for somebody's work.
      worktree.provided = new Set([...worktree.provided, ...saved.provided]);
      for (const [name, path] of partsOf(checkout, saved.provided)) {
        if (!exists(join(draft, name))) continue;

        await removeTree(path);
        fs.renameSync(join(draft, name), path);
      }
    } finally {
      await removeTree(draft);
    }

    // It has the user's settings already, as set-up left them.
    if (home.exists) home.provide({});
    await checkout.copyIncludes();
    worktree.installed = stamp;
    return true;
  }

  async #suits({ provided, isPlain }: Saved, { checkout, commit, setup }: NewCheckout) {
    const { repository, base, grants } = this.#options;
    // The project's own code may have made a database, which two worktrees must not share.
    if (!isPlain && needsNetwork(grants())) return false;
    if (commit === base) return true;

    // An agent's commit may have a file in the install's place, or a link on the way to it.
    const isFree = (top: string) => {
      const path = resolve(checkout.root, top);
      const isReal = unlessMissing(() => fs.realpathSync.native(dirname(path))) === dirname(path);
      const isIncludedFile = !top.endsWith('/') && checkout.worktree.provided.has(top);
      return isReal && (isIncludedFile || !exists(path));
    };
    return isPlain && topsOf(provided).every(isFree) && isPlainInstall(repository, commit, setup);
  }
}

/** Where a checkout has each part of an install, by the part's name in a saved one. */
function partsOf({ root, privateDir }: Checkout, provided: Provided): [string, string][] {
  const tops = topsOf(provided).map((top, n): [string, string] => [`${n}`, resolve(root, top)]);
  return [...tops, [PRIVATE, privateDir]];
}

function exists(path: string): boolean {
  return unlessMissing(() => fs.lstatSync(path)) !== undefined;
}
