import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { buildSync } from 'esbuild';
import { onTestFinished } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');

/** A folder that holds these files and lasts as long as the test. */
export function scratch(files = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'partitur-test-')));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));

  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  return directory;
}

/** Runs a module, whose imports start from the project's root, in a process of its own. */
export function startProcess(source, { shellPrefix = '' } = {}) {
  const directory = scratch();
  const outfile = join(directory, 'main.mjs');
  symlinkSync(join(ROOT, 'node_modules'), join(directory, 'node_modules'));
  buildSync({
    stdin: { contents: source, resolveDir: ROOT },
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    outfile,
  });

  const child = spawn('sh', ['-c', `${shellPrefix} exec "$0" "$1"`, process.execPath, outfile], {
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  async function kill() {
    child.kill('SIGKILL');
    await exited;
  }
  onTestFinished(kill);

  return { pid: child.pid, exited, kill, nextLine: async () => (await lines.next()).value };
}
