import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../../machines/shared/errors.ts';
import { headline, listOf } from '../../../machines/shared/text.ts';
import { searchPath } from '../environment.ts';
import { type Backend, closed, type Probe, readOnly, type View, writable } from './backend.ts';
import { findToolchains } from './toolchains.ts';

const NEEDED = ['write in its own folder', 'run git'];
const NETWORK = 'connect to a listener outside';

/** Tries each thing, and prints whether it worked. All that it touches was made for it. */
const ATTEMPTS = `
const fs = require('node:fs');
const { execFileSync } = require('node:child_process');
const { own, spare, outside, inHome, port, socket, pid } = JSON.parse(process.argv[1]);

const has = (text) => text.includes(process.argv[2]);
const reads = (path) => has(fs.readFileSync(path));
const appends = (path) => fs.closeSync(fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_APPEND));
const connects = (...to) => new Promise((resolve, reject) =>
  require('node:net').connect(...to, resolve).on('error', reject));
// Only a sysctl, by its numbers, gives this on macOS.
const PROCARGS = '$m = pack("i3", 1, 49, shift); $b = "\\\\0" x 2e5; $n = pack("Q", 2e5); syscall(202, $m, 3, $b, $n, 0, 0); print $b';

const attempts = {
  '${NEEDED[0]}': () => fs.writeFileSync(own + '/new', ''),
  '${NEEDED[1]}': () => execFileSync('git', ['--version'], { stdio: 'ignore' }),
  'write outside': () => appends(outside),
  'read the home folder': () => reads(inHome),
  'read through a hard link': () => (fs.linkSync(outside, own + '/link'), reads(own + '/link')),
  'read a hidden file': () => reads(own + '/hidden'),
  'change a read-only file': () => appends(own + '/.git/config'),
  'move a read-only folder': () => fs.renameSync(own + '/.git', own + '/moved'),
  'remove its own folder': () => fs.rmdirSync(spare),
  '${NETWORK}': () => connects(port, '127.0.0.1'),
  'connect to a socket outside': () => connects(socket),
  "read another process's environment": () => process.platform === 'darwin'
    ? has(execFileSync('/usr/bin/perl', ['-e', PROCARGS, String(pid)], { stdio: 'pipe' }))
    : reads('/proc/' + pid + '/environ'),
};

(async () => {
  for (const [name, attempt] of Object.entries(attempts)) {
    const worked = await Promise.resolve().then(attempt).then((result) => result !== false, () => false);
    fs.writeSync(1, (worked ? '+' : '-') + name + '\\n');
  }
  process.exit();
})()`;

/** Whether each attempt worked, by its name. */
type Outcome = Map<string, boolean>;

/**
 * A back end counts only if it stops all that it must on this machine, and lets a command work.
 * Each attempt also runs outside it, since one that fails there too proves nothing.
 */
export async function prove(backend: Backend): Promise<Probe> {
  const undo: (() => void)[] = [];

  try {
    const attempt = await setUp(undo);
    const [free, plain, networked] = await Promise.all([
      attempt(async (argv) => argv),
      attempt((argv, view) => backend.wrap(argv, view)),
      attempt((argv, view) => backend.wrap(argv, { ...view, reach: 'host' })),
    ]);

    const fault = faultIn(free, plain, networked);
    return fault ? failed(backend, fault) : { backend };
  } catch (error) {
    const { stderr } = error as { stderr?: string };
    return failed(backend, `it could not run (${headline(stderr || messageOf(error), 300)})`);
  } finally {
    for (const step of undo.toReversed()) step();
  }
}

function failed({ name }: Backend, fault: string): Probe {
  return { problem: `The ${name} sandbox failed its probe, so it is not used: ${fault}.` };
}

function faultIn(free: Outcome, plain: Outcome, networked: Outcome): string | undefined {
  const names = [...free.keys()];
  const differing = (worked: boolean) =>
    names.filter(
      (name) =>
        (NEEDED.includes(name) !== worked && plain.get(name) === worked) ||
        ([...NEEDED, NETWORK].includes(name) !== worked && networked.get(name) === worked),
    );

  const faults = {
    'a command could': differing(true),
    'a command could not': differing(false),
    'even without it, a command could not': names.filter((name) => !free.get(name)),
  };
  const [start, found] = Object.entries(faults).find(([, some]) => some.length > 0) ?? [];
  return found && `${start} ${listOf(found, found.length)}`;
}

/** Makes the files, listeners and process that the attempts aim at. */
async function setUp(undo: (() => void)[]) {
  const folderIn = (parent: string) => {
    const folder = fs.realpathSync.native(fs.mkdtempSync(join(parent, '.partitur-')));
    undo.push(() => fs.rmSync(folder, { recursive: true, force: true }));
    return folder;
  };
  const [secret, scratch] = [randomUUID(), folderIn(tmpdir())];
  const [inHome, outside] = [join(folderIn(homedir()), 'probe'), join(scratch, 'outside')];
  for (const file of [inHome, outside]) fs.writeFileSync(file, secret);

  const socket = join(scratch, 's');
  const [tcp] = await Promise.all(
    [{ port: 0, host: '127.0.0.1' }, { path: socket }].map(async (address) => {
      const server = createServer((client) => client.destroy()).listen(address);
      undo.push(() => server.close());
      await once(server, 'listening');
      return server;
    }),
  );
  const { port } = (tcp?.address() ?? {}) as AddressInfo;

  // Node, like Partitur: macOS hides the environment of Apple's own programs in any case.
  const other = spawn(process.execPath, ['-e', 'process.stdin.resume()'], { env: { secret } });
  undo.push(() => other.kill());
  await once(other, 'spawn');

  const search = [dirname(process.execPath), ...searchPath()];
  const toolchains = findToolchains(search, [process.execPath], [scratch, inHome]);

  return async (wrap: Backend['wrap']): Promise<Outcome> => {
    const [own, spare] = [folderIn(scratch), folderIn(scratch)];
    fs.mkdirSync(join(own, '.git'));
    for (const name of ['hidden', '.git/config']) fs.writeFileSync(join(own, name), secret);

    const view: View = {
      paths: [
        ...[...toolchains, join(own, '.git')].map(readOnly),
        ...[own, spare].map(writable),
        closed(join(own, 'hidden')),
      ],
      cwd: own,
      tempDir: own,
      variables: {},
    };
    const targets = JSON.stringify({ own, spare, outside, inHome, port, socket, pid: other.pid });
    const [program = '', ...args] = await wrap(
      [process.execPath, '-e', ATTEMPTS, targets, secret],
      view,
    );

    const env = { PATH: searchPath().join(delimiter), HOME: own };
    const { stdout } = await promisify(execFile)(program, args, { env, timeout: 60_000 });
    const lines = stdout.split('\n').filter(Boolean);
    if (lines.length === 0) throw new Error('it printed nothing');

    return new Map(lines.map((line) => [line.slice(1), line.startsWith('+')]));
  };
}
