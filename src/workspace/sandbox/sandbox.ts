import { homedir } from 'node:os';
import { delimiter, join, relative } from 'node:path';
import { isWithin } from '../../store/disk.ts';
import { type Environment, searchPath } from '../environment.ts';
import type { GitFolder } from '../git/command-git.ts';
import { gitSettings } from '../git/config.ts';
import type { Repository } from '../git/repository.ts';
import type { Layout } from '../layout.ts';
import {
  type Backend,
  canMount,
  closed,
  type PathAccess,
  type PathChange,
  type Reach,
  readOnly,
  writable,
} from './backend.ts';
import type { CheckoutHandle, CheckoutPaths } from './checkout-handle.ts';
import { GitAccess, gitFolderAccess } from './git-access.ts';
import { homeAccess } from './home-access.ts';
import { spellings } from './mounts.ts';
import { probeSandbox } from './probe.ts';
import { activeEnvironment, environmentAccess, sandboxPath, userPackages } from './python.ts';
import { isSystem } from './system.ts';
import type { ToolSettings } from './tool-settings.ts';
import { findToolchains } from './toolchains.ts';
import { inWorktree } from './worktree-path.ts';

export interface Command {
  checkout: CheckoutHandle;
  gitFolders: GitFolder[];
  settings: ToolSettings;
  /** The environment that it is launched with. */
  env: Environment;
  reach: Reach | undefined;
  ownPorts: number[];
  /** Whether it is there to download, and so needs the passwords in registries' URLs. */
  downloads: boolean;
  isSetup?: boolean | undefined;
  /** Whether the worktree cannot be written. */
  isReadOnly?: boolean | undefined;
  /** More of the host's paths, readable at their own path. */
  shown?: string[] | undefined;
  /** More of the host's paths that it may write. */
  writable?: string[] | undefined;
  change?: PathChange | undefined;
}

/** Says what a command sees, which is nothing else, and has a back end enforce that. */
export class Sandbox {
  readonly #repository: Repository;
  readonly #layout: Layout;
  readonly #backend: Backend;
  readonly #git: GitAccess;
  readonly #userPackages = userPackages();
  readonly #toolchains = new Map<string, string[]>();

  private constructor(repository: Repository, layout: Layout, backend: Backend, git: GitAccess) {
    this.#repository = repository;
    this.#layout = layout;
    this.#backend = backend;
    this.#git = git;
  }

  /** The sandbox, if this machine's back end works. */
  static async open(repository: Repository, layout: Layout): Promise<Sandbox | undefined> {
    const probe = await probeSandbox();
    if ('problem' in probe) return undefined;

    const git = new GitAccess(repository, layout, await gitSettings(repository));
    return new Sandbox(repository, layout, probe.backend, git);
  }

  /**
   * Where commands see their worktree: at the path of the user's checkout, which editable installs,
   * virtual environments and trusted folders all name. A repository of dotfiles holds the home
   * folder and every toolchain, so there it keeps its own.
   */
  rootFor(checkout: CheckoutPaths): string {
    const { root } = this.#repository;
    return canMount() && !isWithin(root, homedir()) ? root : checkout.root;
  }

  /** Gives a checkout's home folder what it starts with. No command may be running. */
  provideHome({ home }: CheckoutHandle, settings: ToolSettings): void {
    home.provide(this.#homeFiles(settings));
    if (canMount()) return;

    // Tools look for their toolchains below HOME, where no mount has put them.
    for (const path of this.#lent(settings).filter((one) => isWithin(homedir(), one))) {
      home.link(relative(homedir(), path), path);
    }
  }

  wrapCommand(argv: string[], command: Command): Promise<string[]> {
    const { checkout, gitFolders, settings, reach, ownPorts, downloads } = command;
    const root = this.rootFor(checkout);
    const home = homeAccess({ ...command, files: this.#homeFiles(settings) });
    const git = gitFolderAccess(gitFolders, root, command.isSetup);
    const python = environmentAccess(checkout, root);
    const isCovered = ({ path }: PathAccess) =>
      [root, ...python.map((one) => one.path)].some((folder) => isWithin(folder, path));
    const outside = [
      ...this.#lent(settings).map(readOnly),
      ...this.#git.forCommands(),
      // With systemd, the resolver's file is a link into /run.
      ...spellings('/etc/resolv.conf')
        .filter((path) => !isSystem(path))
        .map(readOnly),
    ];

    const paths: PathAccess[] = [
      ...home.folders,
      ...outside.filter((one) => !isCovered(one)),
      ...home.settings,
      { path: root, access: command.isReadOnly ? 'read' : 'write', source: checkout.root },
      ...git.paths,
      ...python.map(
        (one): PathAccess =>
          command.isReadOnly && one.access === 'write' ? { ...one, access: 'read' } : one,
      ),
      ...(command.shown ?? []).map(readOnly),
      ...(command.writable ?? []).map(writable),
    ];

    const userBase = join(home.path, this.#userPackages.base);
    const environment = activeEnvironment();
    const { PYTHONPATH } = command.env;
    const variables = {
      ...home.variables,
      ...git.variables,
      ...(this.#userPackages.isLent && { PYTHONUSERBASE: userBase }),
      PATH: [this.#searched(checkout), join(userBase, 'bin')].join(delimiter),
      ...(PYTHONPATH && { PYTHONPATH: this.#asSeen(PYTHONPATH.split(delimiter), checkout) }),
      ...(environment && { VIRTUAL_ENV: environment }),
    };

    return this.#backend.wrap(argv, {
      paths: command.change?.(paths, root) ?? paths,
      cwd: root,
      tempDir: checkout.tempDir,
      ...{ variables, reach, ownPorts, downloads },
    });
  }

  /** For the runtime's own git. It finds none of the worktree's programs, and has no network. */
  wrapGit(argv: string[], { root, tempDir }: CheckoutPaths, more: string[]): Promise<string[]> {
    const git = this.#git.forRuntime();
    const paths = [
      ...(canMount() && homedir() !== '/' ? [closed(homedir())] : []),
      ...this.#toolchainsWith([]).map(readOnly),
      ...git.paths,
      writable(root),
      readOnly(join(root, '.git')),
      ...more.flatMap(spellings).map(writable),
    ];

    return this.#backend.wrap(argv, { paths, cwd: root, tempDir, variables: git.variables });
  }

  /** An environment in the user's checkout stays on PATH, where it means the worktree's own. */
  #searched(checkout: CheckoutPaths): string {
    const lent = sandboxPath();
    const isKept = (folder: string) =>
      lent.includes(folder) || isWithin(this.#repository.root, folder);
    return this.#asSeen(searchPath().filter(isKept), checkout);
  }

  #asSeen(folders: string[], checkout: CheckoutPaths): string {
    return canMount()
      ? folders.join(delimiter)
      : inWorktree(folders, checkout, this.#repository.root);
  }

  #homeFiles({ files }: ToolSettings): Record<string, string> {
    return {
      ...files,
      ...this.#userPackages.files,
      '.gitconfig': this.#git.globalConfig,
      // With no network, npm would retry for over a minute before it says so.
      '.npmrc': `${files['.npmrc'] ?? ''}\nfetch-retries=0\nupdate-notifier=false\n`,
    };
  }

  #lent(settings: ToolSettings): string[] {
    return this.#toolchainsWith([...settings.paths, ...this.#userPackages.paths]);
  }

  #toolchainsWith(paths: string[]): string[] {
    const { commonDir, root } = this.#repository;
    const key = JSON.stringify([searchPath(), paths]);
    const found =
      this.#toolchains.get(key) ??
      findToolchains(sandboxPath(), paths, [root, commonDir, ...Object.values(this.#layout)]);

    this.#toolchains.set(key, found);
    return found;
  }
}
