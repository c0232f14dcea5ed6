import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';
import { headline } from '../../../machines/shared/text.ts';
import { searchPath } from '../environment.ts';
import { SYSTEM_FOLDERS } from './toolchains.ts';

/** How every sandbox starts, or why none can and what to do about it. */
export type Probe = { argv: string[] } | { problem: string };

const BASE = [
  ...['bwrap', '--unshare-all', '--unshare-user', '--cap-drop', 'ALL'],
  ...['--new-session', '--die-with-parent'],
  ...SYSTEM_FOLDERS.flatMap((folder) => ['--ro-bind-try', folder, folder]),
  ...['--proc', '/proc', '--dev', '/dev'],
];

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

/** By PATH, which says which bubblewrap is meant. Only a probe that worked is kept. */
const probes = new Map<string, Promise<Probe>>();

/** Runs a command line, and returns its failure if it has one. */
function failureOf([program = '', ...args]: string[]) {
  const options = { env: { PATH: searchPath().join(delimiter) }, timeout: 20_000 };

  return promisify(execFile)(program, [...args, '/bin/sh', '-c', ':'], options).then(
    () => undefined,
    (error: { code?: unknown; stderr?: string }) => error,
  );
}

export function probeSandbox(): Promise<Probe> {
  const path = searchPath().join(delimiter);
  const probe = probes.get(path) ?? tryToStart();

  probes.set(path, probe);
  void probe.then((found) => 'problem' in found && probes.delete(path));
  return probe;
}

/** Whether a sandbox can start when `prefix` launches it. */
export async function startsUnder(prefix: string[]): Promise<boolean> {
  const probe = await probeSandbox();
  return 'argv' in probe && !(await failureOf([...prefix, ...probe.argv]));
}

async function tryToStart(): Promise<Probe> {
  // The flag came with bubblewrap 0.8, and Ubuntu 22.04 has 0.6.
  const hardened = [...BASE, '--disable-userns'];
  if (!(await failureOf(hardened))) return { argv: hardened };

  const failure = await failureOf(BASE);
  if (!failure) return { argv: BASE };

  if (process.platform !== 'linux') return { problem: 'The sandbox needs Linux.' };
  if (failure.code === 'ENOENT') return { problem: 'Install bubblewrap.' };

  const error = headline(failure.stderr || 'it printed no error', 300);
  return { problem: `Bubblewrap is installed but cannot start (${error}). ${remedyFor(error)}` };
}

function remedyFor(error: string): string {
  const isRestricted =
    existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, 'utf8') !== '0\n';

  if (isRestricted || /RTM_NEWADDR|uid map: Permission denied/.test(error)) {
    return 'AppArmor keeps user namespaces from it, as it does by default on Ubuntu 24.04. Give bwrap an AppArmor profile that allows `userns`, or run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`.';
  }
  return 'It needs user namespaces. In a container, let the container make them; elsewhere, see that the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone are not 0.';
}
