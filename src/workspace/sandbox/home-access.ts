import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { digestOf } from '../digest.ts';
import type { Environment } from '../environment.ts';
import { withoutUrlCredentials } from '../git/credentials.ts';
import { canMount, type PathAccess, readOnly, writable } from './backend.ts';
import type { CheckoutHandle } from './checkout-handle.ts';
import { isSystem } from './system.ts';
import { homeFolders, type ToolSettings } from './tool-settings.ts';

/** The settings files that a variable can point elsewhere. */
const POINTED_BY: Record<string, string> = {
  '.npmrc': 'npm_config_userconfig',
  '.pip/pip.conf': 'PIP_CONFIG_FILE',
  '.config/pip/pip.conf': 'PIP_CONFIG_FILE',
  '.config/uv/uv.toml': 'UV_CONFIG_FILE',
  '.config/go/env': 'GOENV',
};

interface Request {
  checkout: CheckoutHandle;
  settings: ToolSettings;
  /** What the home folder starts with, passwords included. */
  files: Record<string, string>;
  env: Environment;
  downloads: boolean;
}

interface HomeAccess {
  /** Where the command sees its home folder. */
  path: string;
  folders: PathAccess[];
  settings: PathAccess[];
  variables: Environment;
}

/** A command's home folder and the user's settings. Only a download gets the passwords in those. */
export function homeAccess(request: Request): HomeAccess {
  const { checkout, files, downloads } = request;
  const withPasswords = Object.entries(files).filter(
    ([, text]) => withoutUrlCredentials(text) !== text,
  );
  const copyOf = (name: string, given: string) => {
    const text = downloads ? given : withoutUrlCredentials(given);
    const copy = join(checkout.privateDir, 'settings', `${digestOf(text)}-${basename(name)}`);
    if (!existsSync(copy)) {
      mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
      writeFileSync(copy, text, { mode: 0o600 });
    }
    return copy;
  };

  return (canMount() ? mounted : inPlace)(request, withPasswords, copyOf);
}

type Placement = (
  request: Request,
  withPasswords: [name: string, text: string][],
  copyOf: (name: string, text: string) => string,
) => HomeAccess;

/** Commands that do not download get the same mount points, so that they cannot put a link there. */
const mounted: Placement = ({ checkout, settings }, withPasswords, copyOf) => ({
  path: homedir(),
  folders: homeFolders()
    .filter((home) => home !== '/' && (home === homedir() || !isSystem(home)))
    .map((path) => ({ path, access: 'write', source: checkout.home.path })),
  settings: [
    ...withPasswords.flatMap(([name, text]) =>
      homeFolders().map((home) => [join(home, name), text] as const),
    ),
    ...Object.entries(settings.inPlace),
  ].map(([path, text]) => ({ path, access: 'read', source: copyOf(path, text) })),
  variables: {},
});

const inPlace: Placement = ({ checkout, env, downloads }, withPasswords, copyOf) => {
  const { path } = checkout.home;
  const pointers = withPasswords.flatMap(([name, text]) => {
    const variable = POINTED_BY[name];
    return downloads && variable ? [[variable, copyOf(name, text)] as const] : [];
  });
  // Java takes its home from the account, and Seatbelt does not know its form of 127.0.0.1.
  const forJava = (name: string) =>
    `${env[name] ?? ''} -Duser.home=${path} -Djava.net.preferIPv4Stack=true`.trim();

  return {
    path,
    folders: [writable(path)],
    settings: pointers.map(([, copy]) => readOnly(copy)),
    variables: {
      HOME: path,
      XDG_CONFIG_HOME: join(path, '.config'),
      XDG_CACHE_HOME: join(path, '.cache'),
      GRADLE_USER_HOME: join(path, '.gradle'),
      MAVEN_OPTS: forJava('MAVEN_OPTS'),
      GRADLE_OPTS: forJava('GRADLE_OPTS'),
      ...Object.fromEntries(pointers),
    },
  };
};
