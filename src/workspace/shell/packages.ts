import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { type Area, type Environment, inherited } from './environment.ts';

const CERTIFICATES = [
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE)$/,
  /^(PIP_CERT|GIT_SSL_CAINFO|CARGO_HTTP_CAINFO|npm_config_cafile)$/i,
];

const REGISTRIES = [
  /^(https?|all|no)_proxy$/i,
  /^(npm_config|COREPACK_NPM|YARN)_registry$/i,
  /^(PIP|UV)_(INDEX_URL|EXTRA_INDEX_URL|DEFAULT_INDEX|TRUSTED_HOST)$/,
  /^GO(PROXY|PRIVATE|SUMDB|NOSUMDB)$/,
];

/** The lines of an `.npmrc` that say where packages come from. Tokens are not among them. */
const NPM_SOURCE = /^\s*((@[^:\s]+:)?registry|(https-|no)?proxy|strict-ssl|cafile)\s*=/;

/** The cache that commands with the network may write, and that others may read. */
export function packageCache(cacheDir: string): string {
  return join(cacheDir, 'packages');
}

/** What a command with the network needs in order to install. */
export function downloadEnvironment(cacheDir: string): Environment {
  const cache = packageCache(cacheDir);

  return {
    ...inherited([...CERTIFICATES, ...REGISTRIES]),
    npm_config_cache: join(cache, 'npm'),
    YARN_CACHE_FOLDER: join(cache, 'yarn'),
    PIP_CACHE_DIR: join(cache, 'pip'),
    UV_CACHE_DIR: join(cache, 'uv'),
  };
}

/** For tools that install under the home directory, which the sandbox forgets after a command. */
export function installEnvironment(cacheDir: string, site: Area): Environment {
  const cache = packageCache(cacheDir);

  // An editable install points at one worktree, so Python's packages are never shared.
  const python = join(cache, 'python', createHash('sha256').update(site.root).digest('hex'));

  return {
    CARGO_HOME: join(cache, 'cargo'),
    GOMODCACHE: join(cache, 'go'),
    COREPACK_HOME: join(cache, 'corepack'),
    PLAYWRIGHT_BROWSERS_PATH: join(cache, 'playwright'),
    UV_PYTHON_INSTALL_DIR: join(cache, 'uv-python'),
    PYTHONUSERBASE: python,
    POETRY_VIRTUALENVS_PATH: join(python, 'poetry'),
  };
}

/** The user's certificate and registry files, as `[source, path in the sandbox]`. */
export function registryFiles(cacheDir: string): [string, string][] {
  const npmrc = join(homedir(), '.npmrc');
  const npmSources = existsSync(npmrc)
    ? readFileSync(npmrc, 'utf8')
        .split(/\r?\n/)
        .filter((line) => NPM_SOURCE.test(line))
    : [];

  const copy = join(cacheDir, 'npmrc');
  mkdirSync(cacheDir, { recursive: true, mode: 0o700 });
  writeFileSync(copy, npmSources.join('\n'), { mode: 0o600 });

  const asTheyAre = [
    ...Object.values(inherited(CERTIFICATES)),
    ...npmSources.flatMap((line) => /^\s*cafile\s*=\s*(.+?)\s*$/.exec(line)?.[1] ?? []),
    join(homedir(), '.config/pip/pip.conf'),
    join(homedir(), '.pip/pip.conf'),
  ].filter(isAbsolute);

  return [[copy, npmrc], ...asTheyAre.map((path): [string, string] => [path, path])];
}
