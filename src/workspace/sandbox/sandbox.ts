import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { isWithin } from '../../store/disk.ts';
import { digestOf } from '../digest.ts';
import { type Environment, searchPath } from '../environment.ts';
import type { GitFolder } from '../git/command-git.ts';
import { gitSettings } from '../git/config.ts';
import { withoutUrlCredentials } from '../git/credentials.ts';
import type { Repository } from '../git/repository.ts';
import type { Layout } from '../layout.ts';
import type { CheckoutHandle, CheckoutPaths } from './checkout-handle.ts';
import { GitMounts } from './git-mounts.ts';
import {
  type Mount,
  type MountChange,
  nested,
  readOnly,
  spellings,
  targetOf,
  writable,
} from './mounts.ts';
import { probeSandbox } from './probe.ts';
import { activeEnvironment, environmentMounts, userPackages } from './python.ts';
import { homeFolders, type ToolSettings } from './tool-settings.ts';
import { findToolchains, isSystem } from './toolchains.ts';

/** File modes would not keep these from a run as root. */
const SYSTEM_SECRETS = [
  ...['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-'],
  ...['/etc/ssh', '/etc/ssl/private', '/etc/environment'],
];

export interface Command {
  checkout: CheckoutHandle;
  gitFolders: GitFolder[];
  settings: ToolSettings;
  /** Whether it stays in the network that bubblewrap starts in, and does not get an empty one. */
  sharesNetwork: boolean;
  /** Whether it is there to download, and so needs the passwords in registries' URLs. */
  downloads: boolean;
  change?: MountChange | undefined;
  isReadOnly?: boolean;
  shown?: string[];
  writable?: string[];
}

/** Builds bubblewrap command lines. A command sees what is mounted here and nothing else. */
export class Sandbox {
  readonly #repository: Repository;
  readonly #layout: Layout;
  readonly #base: string[];
  readonly #git: GitMounts;
  readonly #userPackages = userPackages();
  readonly #toolchains = new Map<string, string[]>();

  private constructor(repository: Repository, layout: Layout, base: string[], git: GitMounts) {
    this.#repository = repository;
    this.#layout = layout;
    this.#base = base;
    this.#git = git;
  }

  /** The sandbox, if bubblewrap is installed and the kernel lets it work. */
  static async open(repository: Repository, layout: Layout): Promise<Sandbox | undefined> {
    const probe = await probeSandbox();
    if ('problem' in probe) return undefined;

    const settings = await gitSettings(repository);
    return new Sandbox(repository, layout, probe.argv, new GitMounts(repository, layout, settings));
  }

  /**
   * Where commands see their worktree: at the path of the user's checkout, which editable installs,
   * virtual environments and trusted folders all name. A repository of dotfiles holds the home
   * folder and every toolchain, so there it keeps its own.
   */
  rootFor(checkout: CheckoutPaths): string {
    const { root } = this.#repository;
    return isWithin(root, homedir()) ? checkout.root : root;
  }

  /** The files that a checkout's home folder starts with. */
  homeFiles({ files }: ToolSettings): Record<string, string> {
    return {
      ...files,
      ...this.#userPackages.files,
      '.gitconfig': this.#git.globalConfig,
      // With no network, npm would retry for over a minute before it says so.
      '.npmrc': `${files['.npmrc'] ?? ''}\nfetch-retries=0\nupdate-notifier=false\n`,
    };
  }

  wrapCommand(argv: string[], command: Command): string[] {
    const { checkout, gitFolders, settings, sharesNetwork } = command;
    const root = this.rootFor(checkout);
    const python = environmentMounts(checkout, root);
    const isCovered = (mount: Mount) =>
      [root, ...python.map(targetOf)].some((folder) => isWithin(folder, targetOf(mount)));
    const outside = [
      ...this.#toolchainsWith([
        ...settings.paths,
        ...this.#userPackages.paths,
        ...(command.shown ?? []),
      ]).map(readOnly),
      ...this.#git.forCommands(),
      // With systemd, the resolver's file is a link into /run.
      ...spellings('/etc/resolv.conf')
        .filter((path) => !isSystem(path))
        .map(readOnly),
    ];

    const mounts: Mount[] = [
      ...homeFolders()
        .filter((home) => home !== '/' && (home === homedir() || !isSystem(home)))
        .map((home): Mount => ['--bind', checkout.home.path, home]),
      ...outside.filter((mount) => !isCovered(mount)),
      ...this.#settingsMounts(command),
      ...(command.writable ?? []).map(writable),
      [command.isReadOnly ? '--ro-bind' : '--bind', checkout.root, root],
      ...gitFolders.map(({ path, copy }): Mount => ['--bind', copy, join(root, path)]),
      ...python.map(
        (mount): Mount =>
          command.isReadOnly && mount[0] === '--bind' ? ['--ro-bind', ...mount.slice(1)] : mount,
      ),
    ];
    // Set only inside, since a command's PATH has entries that commands can write.
    const userBase = this.#userPackages.variables.PYTHONUSERBASE ?? join(homedir(), '.local');
    const PATH = [...searchPath(), join(userBase, 'bin')].join(delimiter);
    const environment = activeEnvironment();
    const variables = {
      ...this.#userPackages.variables,
      PATH,
      ...(environment && { VIRTUAL_ENV: environment }),
    };

    const changed = command.change?.(mounts, root) ?? mounts;
    return this.#wrap(argv, checkout, root, changed, variables, sharesNetwork);
  }

  /** For the runtime's own git. It finds none of the worktree's programs, and has no network. */
  wrapGit(argv: string[], checkout: CheckoutPaths, paths: string[]): string[] {
    const mounts: Mount[] = [
      ...(homedir() === '/' ? [] : [['--tmpfs', homedir()] satisfies Mount]),
      ...this.#toolchainsWith([]).map(readOnly),
      ...this.#git.forRuntime(),
      writable(checkout.root),
      readOnly(join(checkout.root, '.git')),
      ...paths.flatMap(spellings).map(writable),
    ];
    const variables = { GIT_CONFIG_GLOBAL: join(homedir(), '.gitconfig') };

    return this.#wrap(argv, checkout, checkout.root, mounts, variables, false);
  }

  #wrap(
    argv: string[],
    { tempDir }: CheckoutPaths,
    cwd: string,
    mounts: Mount[],
    variables: Environment,
    sharesNetwork: boolean,
  ): string[] {
    // The temp folder is /tmp, so that files there outlast a command, unless mounts lie below that.
    const isTaken = mounts.some((mount) => isWithin('/tmp', targetOf(mount)));
    const temp: Mount[] = isTaken
      ? [['--tmpfs', '/tmp'], writable(tempDir)]
      : [['--bind', tempDir, '/tmp']];
    const env = { ...variables, TMPDIR: isTaken ? tempDir : '/tmp' };

    return [
      ...this.#base,
      ...(sharesNetwork ? ['--share-net'] : []),
      ...Object.entries(env).flatMap((pair) => ['--setenv', ...pair]),
      ...nested([...temp, ...mounts]).flat(),
      ...SYSTEM_SECRETS.flatMap(hide),
      ...['--remount-ro', '/', '--chdir', cwd, '--'],
      ...argv,
    ];
  }

  #toolchainsWith(paths: string[]): string[] {
    const { commonDir, root } = this.#repository;
    const key = JSON.stringify([searchPath(), paths]);
    const found =
      this.#toolchains.get(key) ??
      findToolchains(searchPath(), paths, [root, commonDir, ...Object.values(this.#layout)]);

    this.#toolchains.set(key, found);
    return found;
  }

  /**
   * The settings above the checkout, and those whose passwords only a download gets. Other commands
   * get the same mount points, so that they cannot put a link there meanwhile.
   */
  #settingsMounts({ checkout, settings, downloads }: Command): Mount[] {
    const withPasswords = Object.entries(this.homeFiles(settings))
      .filter(([, text]) => withoutUrlCredentials(text) !== text)
      .flatMap(([name, text]) => homeFolders().map((home) => [join(home, name), text] as const));

    return [...withPasswords, ...Object.entries(settings.above)].map(([path, given]): Mount => {
      const text = downloads ? given : withoutUrlCredentials(given);
      const copy = join(checkout.privateDir, 'settings', digestOf(text));
      if (!existsSync(copy)) {
        mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
        writeFileSync(copy, text, { mode: 0o600 });
      }
      return ['--ro-bind', copy, path];
    });
  }
}

function hide(path: string): string[] {
  if (!existsSync(path) || realpathSync.native(path) !== path) return [];

  return statSync(path).isDirectory() ? ['--tmpfs', path] : ['--dev-bind', '/dev/null', path];
}
