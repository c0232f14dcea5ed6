import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const PARTITUR = join(import.meta.dirname, '../../dist/partitur.js');
const PEAK_MEMORY = join(import.meta.dirname, 'peak-memory.cjs');

/** Gives `use` a repository with these files and an environment that holds nothing of the caller's. */
export async function withScratch(files, use) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'partitur-bench-')));
  const cwd = join(root, 'repo');
  const state = join(root, 'state');
  const env = { PATH: process.env.PATH, HOME: root, PARTITUR_HOME: state };

  for (const [path, content] of Object.entries({ 'README.md': 'A sample.\n', ...files })) {
    fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
    fs.writeFileSync(join(cwd, path), content);
  }
  fs.mkdirSync(state);

  const settings = ['user.name=Bench', 'user.email=bench@example.com', 'gc.auto=0'];
  const git = (...args) =>
    execFileSync('git', [...settings.flatMap((one) => ['-c', one]), ...args], { cwd, env });
  git('init', '--quiet', '--initial-branch=main');
  git('add', '--all');
  git('commit', '--quiet', '--message', 'Start');

  try {
    return await use({ root, cwd, state, env, git });
  } finally {
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Runs a Node program to its end. Any exit code but the expected one fails the benchmark. */
export async function runNode({ root, cwd, env }, args, expectedCode = 0) {
  const memoryFile = join(root, 'peak-memory');
  fs.writeFileSync(memoryFile, '');
  const launchedAt = performance.now();
  const child = spawn(process.execPath, ['--require', PEAK_MEMORY, ...args], {
    cwd,
    env: { ...env, PEAK_MEMORY_FILE: memoryFile },
    stdio: ['ignore', 'ignore', 'inherit'],
  });

  const [code] = await once(child, 'close');
  if (code !== expectedCode) throw new Error(`${args.join(' ')} exited with ${code}.`);

  const peaks = fs.readFileSync(memoryFile, 'utf8').split('\n');
  const peakMiB = peaks.reduce((sum, peak) => sum + Number(peak), 0) / 1024;
  return { launchedAt, ms: performance.now() - launchedAt, peakMiB };
}

export function bytesUnder(directory, isCounted) {
  return fs
    .readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && isCounted(entry.name))
    .reduce((sum, entry) => sum + fs.statSync(join(entry.parentPath, entry.name)).size, 0);
}
