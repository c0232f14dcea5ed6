import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, relative } from 'node:path';
import { isWithin } from '../../store/disk.ts';
import { spellings } from './mounts.ts';

/** A worktree and its temp folder. */
export interface Area {
  root: string;
  tempDir: string;
}

/** Where commands run. The gate is slot 0. */
export interface Site extends Area {
  slot: number;
}

export type Environment = Record<string, string>;

/** Who the user is, how text looks, and where toolchains are. None of these holds a secret. */
const INHERITED = [
  /^(HOME|USER|LOGNAME|LANG|LANGUAGE|LC_[A-Z]+|TZ)$/,
  /^(PYENV|RBENV|NODENV|GOENV)_(ROOT|VERSION)$/,
  /^(NVM_DIR|VOLTA_HOME|ASDF_DIR|ASDF_DATA_DIR|MISE_DATA_DIR)$/,
  /^(RUSTUP_HOME|RUSTUP_TOOLCHAIN|CARGO_HOME|GOROOT|GOPATH|JAVA_HOME|DOTNET_ROOT)$/,
  /^(GEM_HOME|GEM_PATH|SDKROOT|DEVELOPER_DIR|PKG_CONFIG_PATH)$/,
];

// Below 32768, where Linux starts to hand out ports of its own.
const FIRST_PORT = 20_000;
const PORTS_PER_SLOT = 20;
const PORT_RANGES = 600;

/** The variables of this process whose names match one of the patterns. */
export function inherited(names: RegExp[]): Environment {
  const kept: Environment = {};

  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && names.some((pattern) => pattern.test(name))) kept[name] = value;
  }

  return kept;
}

/** PATH without relative entries, which would let a worktree supply the sandbox's own programs. */
export function searchPath(): string[] {
  return (process.env.PATH ?? '/usr/bin:/bin').split(delimiter).filter(isAbsolute);
}

/**
 * PATH for a command. A folder of the user's checkout, as `npx` and direnv add, gives way to the
 * worktree's own: a check must run the tree that it judges. An activated Python environment stays
 * behind it only in the sandbox, where an editable install cannot reach the user's sources.
 */
export function commandPath(site: Area, checkout: string, isContained: boolean): string[] {
  // A repository of dotfiles holds every toolchain.
  if (isWithin(checkout, homedir())) return searchPath();

  return searchPath().flatMap((folder) => {
    const inside = spellings(folder).find((path) => isWithin(checkout, path));
    if (!inside) return folder;

    const own = join(site.root, relative(checkout, inside));
    return isContained && isEnvironment(folder) ? [own, folder] : own;
  });
}

function isEnvironment(folder: string): boolean {
  return ['pyvenv.cfg', 'conda-meta'].some((name) => existsSync(join(folder, '..', name)));
}

/** All that a command sees of the environment. It is an allowlist, so no provider key is in it. */
export function commandEnvironment(site: Site): Environment {
  const firstPort = FIRST_PORT + (site.slot % PORT_RANGES) * PORTS_PER_SLOT;

  return {
    ...inherited(INHERITED),
    PATH: searchPath().join(delimiter),
    TMPDIR: site.tempDir,

    // Nobody is there to answer a prompt, turn a page or quit a watch mode.
    CI: 'true',
    TERM: 'dumb',
    NO_COLOR: '1',
    PAGER: 'cat',
    GIT_EDITOR: 'true',
    GIT_TERMINAL_PROMPT: '0',
    npm_config_update_notifier: 'false',

    PARTITUR_SLOT: String(site.slot),
    PARTITUR_PORT_FIRST: String(firstPort),
    PARTITUR_PORT_LAST: String(firstPort + PORTS_PER_SLOT - 1),
  };
}
