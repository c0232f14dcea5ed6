import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { DeniedMounts } from '../denied/denied-mounts.ts';
import type { Environment } from '../environment.ts';
import type { GitFolder } from '../git/command-git.ts';
import { credentialsIn, withoutUrlCredentials } from '../git/credentials.ts';
import type { Repository } from '../git/repository.ts';
import type { Includes } from '../includes.ts';
import { CHECK_SLOT, type Layout } from '../layout.ts';
import type { Network } from '../network/network.ts';
import { canMount, type PathChange } from '../sandbox/backend.ts';
import type { CheckoutHandle, CheckoutPaths } from '../sandbox/checkout-handle.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import { readToolSettings, type ToolSettings } from '../sandbox/tool-settings.ts';
import type { Grants } from '../workspace.ts';
import { editableFolders } from './editable-installs.ts';
import { commandEnvironment, hostEnvironment, portsOf, userProxy } from './environment.ts';
import { tellingOfLeftovers } from './left-behind.ts';
import type { Launch } from './shell-process.ts';

export interface LauncherOptions {
  repository: Repository;
  layout: Layout;
  sandbox: 'auto' | 'off';
  includes: Includes;
  grants: () => Grants;
}

/** An agent program. It is held to the path rules, and talks through its standard input and output. */
interface Program {
  argv: string[];
  env: Environment;
}

export interface Command {
  command: string;
  access?: 'network' | 'host' | undefined;
  /** The network to start in, where `access` does not give the host's. */
  network?: Network | undefined;
  isSetup?: boolean;
  /** An agent's command is held to the path rules, and it is told of what that leaves running. */
  isAgents?: boolean;
  /** In the sandbox, the worktree cannot be written. */
  isReadOnly?: boolean;
  /** In the sandbox, more of the host's paths that can be read, and written, each at its own path. */
  shown?: string[];
  writable?: string[];
  change?: PathChange | undefined;
  /** Runs in place of `command`. */
  program?: Program;
}

/** Under root, Yarn 1 would keep its cache in /usr/local and, failing that, in /tmp. */
const downloading = () => ({
  npm_config_fetch_retries: '2',
  XDG_CACHE_HOME: join(homedir(), '.cache'),
});

/** Without mounts, commands read the real `.git`. So it gets what its copy has: no credentials. */
function replaceWithCopy({ path, copy }: GitFolder, { root }: CheckoutPaths): void {
  for (const name of ['config', 'index', 'info/exclude']) {
    const from = join(copy, name);
    if (existsSync(from)) cpSync(from, join(root, path, name), { preserveTimestamps: true });
  }
}

const MAX_COMMAND_BYTES = 120_000;

/** Turns a command into the process that runs it: contained if it can be, with its environment. */
export class Launcher {
  readonly #options: LauncherOptions;
  readonly #denied: DeniedMounts;
  #sandbox: Promise<Sandbox | undefined> | undefined;
  #editable: Promise<string[]> | undefined;
  #settings: { granted: string; reading: Promise<ToolSettings> } | undefined;

  constructor(options: LauncherOptions) {
    this.#options = options;
    this.#denied = new DeniedMounts(options.layout, () => options.grants().deny, options.includes);
  }

  sandbox(): Promise<Sandbox | undefined> {
    const { sandbox, repository, layout } = this.#options;
    this.#sandbox ??=
      sandbox === 'off' ? Promise.resolve(undefined) : Sandbox.open(repository, layout);
    return this.#sandbox;
  }

  /** Read once, and again when the user passes other variables or has mended a file. */
  settings(): Promise<ToolSettings> {
    const { env } = this.#options.grants();
    if (this.#settings?.granted === env.join()) return this.#settings.reading;

    const reading = this.#readSettings();
    reading.catch(() => {
      this.#settings = undefined;
    });
    this.#settings = { granted: env.join(), reading };
    return reading;
  }

  /** Makes a checkout ready for commands. None may be running there. */
  async prepare(checkout: CheckoutHandle): Promise<GitFolder[]> {
    if (!existsSync(checkout.root)) throw new Error('The worktree is missing, so nothing was run.');

    const [sandbox, settings] = await Promise.all([this.sandbox(), this.settings()]);
    sandbox?.provideHome(checkout, settings);

    const gitFolders = await checkout.git.open();
    if (sandbox && checkout.slot > CHECK_SLOT) await this.#denied.prepare(gitFolders);
    if (sandbox && !canMount()) for (const folder of gitFolders) replaceWithCopy(folder, checkout);
    return gitFolders;
  }

  async launch(given: Command, checkout: CheckoutHandle, gitFolders: GitFolder[]): Promise<Launch> {
    const { command, access, network, isSetup, isAgents, isReadOnly, writable, program } = given;
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES || command.includes('\0')) {
      throw new Error('The command is too long or holds a NUL. Write it to a file and run that.');
    }
    if (!existsSync(checkout.root)) throw new Error('The worktree is missing, so nothing was run.');
    mkdirSync(checkout.tempDir, { recursive: true, mode: 0o700 });

    const { repository, includes } = this.#options;
    const { argv, env: own } =
      program ??
      (isAgents ? tellingOfLeftovers(command) : { argv: ['bash', '-c', command], env: {} });
    const downloads = Boolean(access || isSetup);
    const settings = await this.settings();
    const sandbox = access === 'host' ? undefined : await this.sandbox();

    const tools = Object.entries(settings.variables).map(([name, value]) => [
      name,
      downloads ? value : withoutUrlCredentials(value),
    ]);
    const env: Environment = {
      ...Object.fromEntries(tools),
      ...commandEnvironment(checkout),
      ...(downloads && !network && userProxy(settings.upstreamProxy)),
      ...includes.variables(),
      ...own,
    };
    if (!sandbox) {
      this.#editable ??= editableFolders(repository.root);
      const outside = hostEnvironment(checkout, repository.root, await this.#editable);
      return { argv, cwd: checkout.root, env: { ...env, ...outside } };
    }

    if (isSetup) this.#denied.forget(gitFolders);
    const change =
      isAgents || program
        ? await this.#denied.forCommand(command, checkout, gitFolders)
        : given.change;

    const enter = network?.enter();
    const inside = { ...env, ...network?.variables(env), ...(downloads && downloading()) };
    const wrapped = await sandbox.wrapCommand(argv, {
      ...{ checkout, gitFolders, settings, downloads, isSetup, isReadOnly, writable, change },
      env: inside,
      reach: access ? 'host' : enter && network?.reach(),
      ownPorts: portsOf(checkout),
      shown: [...(given.shown ?? []), ...this.#denied.copiesFor(gitFolders)],
    });
    return {
      argv: [...(enter ?? []), ...wrapped],
      cwd: checkout.root,
      env: inside,
      hasPipes: program !== undefined,
    };
  }

  /** The runtime's own `argv` in the sandbox, if there is one, with more paths writable. */
  async contain(argv: string[], checkout: CheckoutPaths, writable: string[]): Promise<string[]> {
    const sandbox = await this.sandbox();
    if (!sandbox) return argv;

    mkdirSync(checkout.tempDir, { recursive: true, mode: 0o700 });
    return sandbox.wrapGit(argv, checkout, writable);
  }

  async #readSettings(): Promise<ToolSettings> {
    const { repository, includes } = this.#options;
    const included = includes.paths.map((path) => join(repository.root, path));
    const settings = await readToolSettings(repository.root, includes.variables(), included);

    const texts = [settings.files, settings.inPlace, settings.variables].flatMap(Object.values);
    includes.secrets.add(texts.flatMap(credentialsIn));
    return settings;
  }
}
