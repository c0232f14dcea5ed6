import { execFile } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';
import { headline } from '../../../machines/shared/text.ts';
import { isWithin } from '../../store/disk.ts';
import { searchPath } from '../environment.ts';
import type { Backend, PathAccess, Probe, View } from './backend.ts';
import { type Mount, nested } from './mounts.ts';
import { SYSTEM_FOLDERS, systemSecrets } from './system.ts';

const BASE = [
  ...['bwrap', '--unshare-all', '--unshare-user', '--cap-drop', 'ALL'],
  ...['--new-session', '--die-with-parent'],
  ...SYSTEM_FOLDERS.flatMap((folder) => ['--ro-bind-try', folder, folder]),
  ...['--proc', '/proc', '--dev', '/dev'],
];

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

export const NOTHING = ['/bin/sh', '-c', ':'];

/** Runs a command line, and returns its failure if it has one. */
export function failureOf([program = '', ...args]: string[]) {
  const options = { env: { PATH: searchPath().join(delimiter) }, timeout: 20_000 };

  return promisify(execFile)(program, args, options).then(
    () => undefined,
    (error: { code?: unknown; stderr?: string }) => error,
  );
}

/** Bubblewrap, if it is installed and the kernel lets it work. */
export async function openBubblewrap(): Promise<Probe> {
  // The flag came with bubblewrap 0.8, and Ubuntu 22.04 has 0.6.
  const hardened = [...BASE, '--disable-userns'];
  if (!(await failureOf([...hardened, ...NOTHING]))) return { backend: startingWith(hardened) };

  const failure = await failureOf([...BASE, ...NOTHING]);
  if (!failure) return { backend: startingWith(BASE) };

  if (process.platform !== 'linux') return { problem: 'The sandbox needs Linux or macOS.' };
  if (failure.code === 'ENOENT') return { problem: 'Install bubblewrap.' };

  const error = headline(failure.stderr || 'it printed no error', 300);
  return { problem: `Bubblewrap is installed but cannot start (${error}). ${remedyFor(error)}` };
}

function startingWith(base: string[]): Backend {
  return {
    name: 'bubblewrap',
    wrap: async (argv, view) => [...base, ...optionsFor(view), ...argv],
  };
}

function optionsFor({ paths, cwd, tempDir, variables, reach }: View): string[] {
  // The temp folder is /tmp, so that files there outlast a command, unless mounts lie below that.
  const isTaken = paths.some(({ path }) => isWithin('/tmp', path));
  const temp = isTaken && tempDir ? tempDir : '/tmp';
  const mounts: Mount[] = [
    ...(isTaken ? [['--tmpfs', '/tmp'] satisfies Mount] : []),
    ...(tempDir ? [['--bind', tempDir, temp] satisfies Mount] : []),
    ...paths.map(mountOf),
  ];

  return [
    // A command with any reach is started in the network that has just that.
    ...(reach ? ['--share-net'] : []),
    ...Object.entries({ ...variables, TMPDIR: temp }).flatMap((pair) => ['--setenv', ...pair]),
    ...nested(mounts).flat(),
    ...systemSecrets().flatMap((path) => mountOf({ path, access: 'none' })),
    ...['--remount-ro', '/', '--chdir', cwd, '--'],
  ];
}

function mountOf({ path, access, source }: PathAccess): Mount {
  if (access === 'write') return ['--bind', source ?? path, path];
  if (source) return ['--ro-bind', source, path];
  if (access === 'read') return ['--ro-bind-try', path, path];

  const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
  return isFile ? ['--dev-bind', '/dev/null', path] : ['--tmpfs', path];
}

function remedyFor(error: string): string {
  const isRestricted =
    existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, 'utf8') !== '0\n';

  if (isRestricted || /RTM_NEWADDR|uid map: Permission denied/.test(error)) {
    return 'AppArmor keeps user namespaces from it, as it does by default on Ubuntu 24.04. Give bwrap an AppArmor profile that allows `userns`, or run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`.';
  }
  return 'It needs user namespaces. In a container, let the container make them; elsewhere, see that the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone are not 0.';
}
