// The library's `SandboxManager` is one for a process, with one allowlist and proxies of its own.
// Partitur has those already, so it calls the two functions beneath that, of a pinned version.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { wrapCommandWithSandboxLinux } from '@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js';
import { isWithin } from '../../store/disk.ts';
import type { Backend, View } from './backend.ts';
import { fileRules } from './file-rules.ts';
import { seatbeltProfile } from './seatbelt.ts';

/** Seatbelt on macOS. On Linux, where only tests choose it, the library uses bubblewrap. */
export const sandboxRuntime: Backend = {
  name: 'sandbox-runtime',

  async wrap(argv, view) {
    const inner = [...entering(view), ...argv];

    return process.platform === 'darwin'
      ? ['/usr/bin/sandbox-exec', '-p', seatbeltProfile(view), ...inner]
      : ['/bin/sh', '-c', `exec ${await onLinux(view)} sh "$@"`, 'sh', ...inner];
  },
};

function entering({ cwd, tempDir, variables }: View): string[] {
  // Apple's git and compilers keep a cache, by default in a folder that all programs share.
  const temp = tempDir ? { TMPDIR: tempDir, xcrun_db: `${tempDir}/xcrun_db` } : {};
  const assignments = Object.entries({ ...variables, ...temp }).map((pair) => pair.join('='));

  return ['/usr/bin/env', ...assignments, '/bin/sh', '-c', 'cd "$0" && exec "$@"', cwd];
}

function onLinux(view: View): Promise<string> {
  const { readConfig, writeConfig } = fileRules(view);
  const { literalAllowWithinDeny: readable = [] } = readConfig;
  const { literalAllowOnly: writable = [] } = writeConfig;

  // The library mounts a readable folder over any writable one in it, so it gets the entries instead.
  const around = (path: string): string[] =>
    !writable.includes(path) && writable.some((inner) => isWithin(path, inner))
      ? readdirSync(path).flatMap((name) => around(join(path, name)))
      : [path];

  return wrapCommandWithSandboxLinux({
    readConfig: { ...readConfig, literalAllowWithinDeny: readable.flatMap(around) },
    writeConfig,
    command: 'exec "$@"',
    binShell: '/bin/sh',
    // With a list of ports, the command starts in a private network that has only those.
    needsNetworkRestriction: view.reach === undefined,
    // The library's filter is a program that is not shipped. No socket's file is in view anyway.
    allowAllUnixSockets: true,
  });
}
