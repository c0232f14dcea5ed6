import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import type { Endpoint } from '../../policy/domains.ts';
import { isWithin, unlessMissing } from '../../store/disk.ts';
import { type Environment, inherited, searchPath } from '../environment.ts';
import { textOf } from '../files/encoding.ts';
import { withoutUrlCredentials } from '../git/credentials.ts';
import { endpointsIn } from './registries.ts';
import { filterOptions, filterSettings, holdsSecret, isKept } from './setting-filter.ts';

/** How the user has set up their package managers and toolchains, without their tokens. */
export interface ToolSettings {
  /** By path in the home folder. A registry's URL may still hold its password. */
  files: Record<string, string>;
  /** By their own path: those in the folders above the checkout, and the machine's that hold a secret. */
  inPlace: Record<string, string>;
  variables: Environment;
  registries: Endpoint[];
  /** Certificates and local package folders that the settings name. */
  paths: string[];
  /** The user's proxy, where only npm's settings name one. */
  upstreamProxy: string | undefined;
}

const VARIABLES = [
  /^(PIP|UV|POETRY|PDM|YARN|COREPACK|BUN_CONFIG|CARGO|RUSTUP|MAVEN|MVNW|GRADLE|MISE|ASDF|CGO)_/,
  /^(GO[A-Z\d]+|CC|CXX|(C|CXX|CPP|LD|RUST|RUSTDOC)FLAGS|JAVA_TOOL_OPTIONS)$/,
  /^p?npm_config_(.*registry|cafile|strict_ssl|nodedir)$/i,
];

const CERTIFICATES = [
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/,
];

/** A setting that names something to read on this machine. */
const NAMED_PATH =
  /(?:(?:cafile(?:path)?|cainfo|\bcert|_cert|find.links|trustStore|nodedir)["']?\s*[=: ]\s*["']?|file:\/\/)(\/[^\s"'<,]+)/gi;

/** The settings of the whole machine, and those that lie in the installation of npm or Maven. */
function machineFiles(): string[] {
  const real = (path: string) => (existsSync(path) ? realpathSync.native(path) : []);
  const mavens = searchPath().flatMap((folder) => real(join(folder, 'mvn')));

  return [
    ...['/etc/npmrc', '/etc/pip.conf', '/etc/xdg/pip/pip.conf', '/etc/uv/uv.toml'],
    ...['/etc/maven/settings.xml', join(process.execPath, '../../etc/npmrc')],
    ...mavens.map((program) => join(program, '../../conf/settings.xml')),
  ].flatMap(real);
}

/** Maven ships its file with sample passwords in comments. */
function hasCredential(text = ''): boolean {
  const settings = text.replace(/<!--.*?-->/gs, '');
  return holdsSecret(settings) || withoutUrlCredentials(settings) !== settings;
}

const INHERITED_FILES = [
  ...['.tool-versions', 'mise.toml', '.mise.toml', '.python-version', '.node-version'],
  ...['rust-toolchain.toml', '.cargo/config.toml', '.yarnrc', '.yarnrc.yml'],
];

/** Not the home folder, whose settings are copied anyway. */
function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  if (folder === path) return [];

  return [...(homeFolders().includes(folder) ? [] : [folder]), ...foldersAbove(folder)];
}

/** Java takes the home folder from the account, whatever `HOME` says. */
export function homeFolders(): string[] {
  try {
    return [...new Set([homedir(), userInfo().homedir])];
  } catch {
    // A container may run as a user that has no account.
    return [homedir()];
  }
}

/** Where each tool looks in the sandbox, and the places where the user may keep that file. */
function userFiles(): Record<string, (string | undefined)[]> {
  const { env } = process;
  const home = homedir();
  const config = env.XDG_CONFIG_HOME || join(home, '.config');
  const cargo = env.CARGO_HOME || join(home, '.cargo');
  const gradle = env.GRADLE_USER_HOME || join(home, '.gradle');
  const scripts = unlessMissing(() => readdirSync(join(gradle, 'init.d'))) ?? [];

  const each = (folder: string, places: string[], names: string[]) =>
    Object.fromEntries(
      names.map((name) => [join(folder, name), places.map((at) => join(at, name))]),
    );

  return {
    ...each(
      '',
      [home],
      ['.yarnrc', '.yarnrc.yml', '.pip/pip.conf', '.tool-versions', '.python-version', '.asdfrc'],
    ),
    ...each('', [home, config], ['.bunfig.toml']),
    ...each(
      '.config',
      [config],
      ['pnpm/rc', 'pnpm/config.yaml', 'pypoetry/config.toml', 'mise.toml'],
    ),
    ...each(
      '.m2',
      homeFolders().map((at) => join(at, '.m2')),
      ['settings.xml', 'toolchains.xml'],
    ),
    ...each('.gradle', [gradle], ['gradle.properties', 'init.gradle', 'init.gradle.kts']),
    ...each(
      '.gradle/init.d',
      [join(gradle, 'init.d')],
      scripts.filter((name) => name.includes('.gradle')),
    ),
    '.npmrc': [env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, join(home, '.npmrc')],
    '.config/pip/pip.conf': [env.PIP_CONFIG_FILE, join(config, 'pip/pip.conf')],
    '.config/uv/uv.toml': [env.UV_CONFIG_FILE, join(config, 'uv/uv.toml')],
    '.config/go/env': [env.GOENV, join(config, 'go/env')],
    '.config/mise/config.toml': [env.MISE_GLOBAL_CONFIG_FILE, join(config, 'mise/config.toml')],
    '.cargo/config.toml': [join(cargo, 'config'), join(cargo, 'config.toml')],
  };
}

function read(path: string | undefined): string | undefined {
  if (!path || !unlessMissing(() => statSync(path).isFile())) return undefined;
  return textOf(readFileSync(path)).replace(/^\uFEFF/, '');
}

async function readFiltered(name: string, places: (string | undefined)[], granted: string[]) {
  const path = places.find((place) => read(place) !== undefined);
  if (!path) return undefined;

  return filterSettings(name, read(path) ?? '', granted).catch((error) => {
    // A parser's message quotes the file after its first line.
    const [cause] = messageOf(error).split('\n');
    throw new BlockedError(`Cannot read your settings in ${path}: ${cause}. Mend that file.`, {
      code: 'ENVIRONMENT',
    });
  });
}

/** `included` are the ignored files that worktrees get, which may be a project's own `.npmrc`. */
export async function readToolSettings(
  userRoot: string,
  passed: Environment,
  included: string[],
): Promise<ToolSettings> {
  const granted = Object.keys(passed);
  const machine = machineFiles();
  const above = foldersAbove(userRoot).flatMap((folder) =>
    INHERITED_FILES.map((name) => join(folder, name)),
  );
  // The sandbox shows the machine's files as they are, unless a copy takes their place.
  const exposed = machine.filter((path) => !isWithin(userRoot, path) && hasCredential(read(path)));

  const inPlace: Record<string, string> = {};
  for (const path of [...above, ...exposed]) {
    const text = await readFiltered(path, [path], granted);
    if (text !== undefined) inPlace[path] = text;
  }

  const places = userFiles();
  const files: Record<string, string> = {};
  for (const [name, candidates] of Object.entries(places)) {
    const text = await readFiltered(name, candidates, granted);
    if (text !== undefined) files[name] = text;
  }

  const others = [...machine, ...included.filter((path) => basename(path) in places)];
  const kept = Object.entries(inherited(VARIABLES))
    .map(([name, value]) => [name, filterOptions(value)] as const)
    .filter(([name, value]) => isKept(name, value));
  const certificates = inherited(CERTIFICATES);

  const text = [
    ...Object.values({ ...files, ...inPlace }),
    ...(await Promise.all(others.map((path) => readFiltered(path, [path], granted)))),
    ...kept.map(([name, value]) => `${name}=${value}`),
  ]
    .join('\n')
    .replace(/\$\{(?:env\.)?(\w+)[^}]*\}/g, (reference, name: string) => passed[name] ?? reference);
  const npmrc = places['.npmrc']?.map(read).find(Boolean) ?? '';

  return {
    files,
    inPlace,
    variables: { ...Object.fromEntries(kept), ...certificates },
    // Maven's own settings send blocked mirrors to 0.0.0.0, which would mean this machine.
    registries: endpointsIn(text).filter(({ host }) => host !== '0.0.0.0'),
    paths: [
      ...Object.values(certificates),
      ...[...text.matchAll(NAMED_PATH)].map(([, path = '']) => path),
    ],
    upstreamProxy: /^\s*(?:https-)?proxy\s*=\s*"?(https?:[^\s"]+)/m.exec(npmrc)?.[1],
  };
}
