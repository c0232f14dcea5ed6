import { delimiter } from 'node:path';
import { type Environment, inherited, searchPath } from '../environment.ts';
import type { CheckoutHandle, CheckoutPaths } from '../sandbox/checkout-handle.ts';
import { inWorktree } from '../sandbox/worktree-path.ts';

/** Who the user is, how text looks, and where toolchains are. None of these holds a secret. */
const INHERITED = [
  /^(HOME|USER|LOGNAME|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|SHELL)$/,
  /^(PYENV|RBENV|NODENV|GOENV)_(ROOT|VERSION)$/,
  /^(NVM_DIR|VOLTA_HOME|ASDF_DIR|ASDF_DATA_DIR|MISE_DATA_DIR)$/,
  /^(JAVA_HOME|DOTNET_ROOT|CONDA_PREFIX|PYTHONPATH|LD_LIBRARY_PATH)$/,
  /^(GEM_HOME|GEM_PATH|SDKROOT|DEVELOPER_DIR|PKG_CONFIG_PATH)$/,
];

/** Outside the sandbox, tools use the user's own caches. */
const OUTSIDE = [/^(CARGO_HOME|GOPATH|GOMODCACHE|GRADLE_USER_HOME|XDG_(CONFIG|CACHE|DATA)_HOME)$/];

const PROXIES = [/^(https?|all|no)_proxy$/i];

// Below 32768, where Linux starts to hand out ports of its own.
const FIRST_PORT = 20_000;
const PORTS_PER_SLOT = 20;
const PORT_RANGES = 600;

/** The ports that are a checkout's to use, so that the servers of two do not collide. */
export function portsOf({ slot }: Pick<CheckoutHandle, 'slot'>): number[] {
  const first = FIRST_PORT + (Math.max(slot, 0) % PORT_RANGES) * PORTS_PER_SLOT;
  return Array.from({ length: PORTS_PER_SLOT }, (_, offset) => first + offset);
}

/**
 * What every command sees of the environment. It is an allowlist, so no provider key is in it. It
 * adds `CI`, and nothing else that would make tests behave in another way than in the user's CI.
 */
export function commandEnvironment(checkout: CheckoutHandle): Environment {
  const ports = portsOf(checkout);

  return {
    ...inherited(INHERITED),
    PATH: searchPath().join(delimiter),
    TMPDIR: checkout.tempDir,
    CI: 'true',

    PARTITUR_SLOT: String(Math.max(checkout.slot, 0)),
    PARTITUR_PORT_FIRST: String(ports[0]),
    PARTITUR_PORT_LAST: String(ports.at(-1)),
  };
}

/** What differs for a command outside the sandbox. `editable` has folders that Python imports from. */
export function hostEnvironment(
  checkout: CheckoutPaths,
  userRoot: string,
  editable: string[],
): Environment {
  const { PYTHONPATH } = process.env;
  const imported = [...(PYTHONPATH ? PYTHONPATH.split(delimiter) : []), ...editable];

  return {
    ...inherited(OUTSIDE),
    PATH: inWorktree(searchPath(), checkout, userRoot),
    ...(imported.length > 0 && { PYTHONPATH: inWorktree(imported, checkout, userRoot) }),
  };
}

/** The user's own proxy, for a command on the host's network. `fallback` is the one that npm has. */
export function userProxy(fallback: string | undefined): Environment {
  const npm = fallback && { npm_config_proxy: fallback, npm_config_https_proxy: fallback };
  return { ...npm, ...inherited(PROXIES) };
}
