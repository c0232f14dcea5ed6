import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { isWithin } from '../../store/disk.ts';
import type { Repository } from '../git/repository.ts';
import { type Area, commandPath, type Environment, searchPath } from './environment.ts';
import { type GitView, gitViewOf } from './git-view.ts';
import { type Mount, readOnly, spellings, writable } from './mounts.ts';
import { installEnvironment, packageCache, registryFiles } from './packages.ts';
import { findToolchains, isSystem, SYSTEM_FOLDERS } from './toolchains.ts';

/** File modes would not keep these from a run as root. */
const SYSTEM_SECRETS = [
  ...['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-'],
  ...['/etc/ssh', '/etc/ssl/private', '/etc/environment'],
];

const ISOLATION = [
  ...['--unshare-all', '--unshare-user', '--cap-drop', 'ALL'],
  ...['--new-session', '--die-with-parent'],
];

const SYSTEM_MOUNTS = [
  ...SYSTEM_FOLDERS.flatMap((folder) => ['--ro-bind-try', folder, folder]),
  ...['--proc', '/proc', '--dev', '/dev'],
];

export interface Reach {
  /** `inherited` is the network that bubblewrap starts in: a lease's private loopback. */
  network: 'none' | 'inherited' | 'host';
  /** Set for the runtime's own git, which must find none of the worktree's programs. */
  runtime?: { writable: string[] };
}

export interface Folders {
  repository: Omit<Repository, 'head'>;
  cacheDir: string;
}

/** Runs a probe, and returns what it printed, or undefined if it failed. */
function attempt([program = '', ...args]: string[]): Promise<string | undefined> {
  const options = { env: { PATH: searchPath().join(delimiter) }, timeout: 20_000 };

  return promisify(execFile)(program, args, options).then(
    ({ stdout }) => stdout,
    () => undefined,
  );
}

/** Builds bubblewrap command lines. A command sees what is mounted here and nothing else. */
export class Sandbox {
  readonly #folders: Folders;
  readonly #base: string[];
  readonly #git: GitView;
  readonly #toolchains = new Map<string, string[]>();
  #registryFiles: [string, string][] | undefined;

  private constructor(folders: Folders, base: string[], git: GitView) {
    this.#folders = folders;
    this.#base = base;
    this.#git = git;
  }

  /** The sandbox, if bubblewrap is installed and the kernel lets it work. */
  static async probe(folders: Folders): Promise<Sandbox | undefined> {
    const help = await attempt(['bwrap', '--help']);
    if (help === undefined) return undefined;

    // The flag came with bubblewrap 0.8, and Ubuntu 22.04 has 0.6.
    const hardening = help.includes('--disable-userns') ? ['--disable-userns'] : [];
    const base = ['bwrap', ...ISOLATION, ...hardening, ...SYSTEM_MOUNTS];
    const sandbox = new Sandbox(
      folders,
      base,
      await gitViewOf(folders.repository, folders.cacheDir),
    );

    return (await sandbox.startsUnder([])) ? sandbox : undefined;
  }

  /** Whether a sandbox can start when `prefix` launches it. */
  async startsUnder(prefix: string[]): Promise<boolean> {
    return (await attempt([...prefix, ...this.#base, '/bin/sh', '-c', ':'])) !== undefined;
  }

  wrap(argv: string[], site: Area, reach: Reach): string[] {
    const mounts = this.#mounts(site, reach);

    return [
      ...this.#base,
      ...(reach.network === 'none' ? [] : ['--share-net']),
      ...Object.entries(this.#environment(site, reach)).flatMap((pair) => ['--setenv', ...pair]),
      ...scratchFolders(site, mounts),
      ...mounts.flat(),
      ...SYSTEM_SECRETS.flatMap(hide),
      ...['--remount-ro', '/', '--chdir', site.root, '--'],
      ...argv,
    ];
  }

  /** Set only inside, since a command's PATH has entries that commands can write. */
  #environment(site: Area, reach: Reach): Environment {
    const installs = installEnvironment(this.#folders.cacheDir, site);
    const path = reach.runtime
      ? searchPath()
      : [...this.#pathFor(site), `${installs.PYTHONUSERBASE}/bin`];

    return {
      ...installs,
      ...this.#git.env,
      PATH: path.join(delimiter),
      XDG_CACHE_HOME: join(site.tempDir, 'cache'),
    };
  }

  /** In order: a later mount covers an earlier one. */
  #mounts(site: Area, reach: Reach): Mount[] {
    const cache = packageCache(this.#folders.cacheDir);
    mkdirSync(cache, { recursive: true, mode: 0o700 });

    return [
      ...this.#toolchainsFor(site).map(readOnly),
      ...(reach.network === 'host' ? [writable(cache), ...this.#online()] : [readOnly(cache)]),
      ...spellings(site.tempDir).map(writable),
      ...spellings(site.root).map(writable),
      ...spellings(site.root).map((root) => readOnly(join(root, '.git'))),
      ...this.#git.mounts,
      ...(reach.runtime?.writable ?? []).flatMap(spellings).map(writable),
    ];
  }

  #pathFor(site: Area): string[] {
    return commandPath(site, this.#folders.repository.root, true);
  }

  #toolchainsFor(site: Area): string[] {
    const { repository, cacheDir } = this.#folders;
    const paths =
      this.#toolchains.get(site.root) ??
      findToolchains(
        this.#pathFor(site).filter((folder) => !isWithin(site.root, folder)),
        [repository.commonDir, cacheDir, site.root, site.tempDir],
      );

    this.#toolchains.set(site.root, paths);
    return paths;
  }

  #online(): Mount[] {
    this.#registryFiles ??= registryFiles(this.#folders.cacheDir);

    // With systemd, the resolver's file is a link into /run.
    const resolver = spellings('/etc/resolv.conf').map((path) => [path, path] as const);

    return [...resolver, ...this.#registryFiles]
      .filter(([, target]) => !isSystem(target))
      .map(([source, target]) => ['--ro-bind-try', source, target]);
  }
}

/**
 * An empty home, and the site's temp folder as /tmp so that files there outlast a command. If other
 * mounts lie below /tmp it is empty instead: a command could swap their mount points for links.
 */
function scratchFolders(site: Area, mounts: Mount[]): string[] {
  const home = homedir();
  const isShared = [home, ...mounts.flatMap((mount) => mount.slice(-1))].some((path) =>
    isWithin('/tmp', path),
  );

  return [
    ...(isShared ? ['--tmpfs', '/tmp'] : ['--bind', site.tempDir, '/tmp']),
    ...(isShared ? [] : ['--setenv', 'TMPDIR', '/tmp']),
    ...(home === '/' ? [] : ['--tmpfs', home]),
  ];
}

function hide(path: string): string[] {
  if (!existsSync(path) || realpathSync.native(path) !== path) return [];

  return statSync(path).isDirectory() ? ['--tmpfs', path] : ['--dev-bind', '/dev/null', path];
}
