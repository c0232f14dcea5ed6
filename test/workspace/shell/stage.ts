import { randomInt, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { Shell } from '../../../src/workspace/shell/shell.ts';
import { createRepo } from '../../support/repo.ts';

export const never = new AbortController().signal;

/** A shell, and a worktree of a scratch repository to run it in. HOME is a scratch folder. */
export function createStage(given, files = undefined) {
  const repo = createRepo(files);
  const state = repo.env.PARTITUR_HOME;
  const site = { root: join(state, 'slot-1'), tempDir: join(state, 'temp-1'), slot: 1 };
  repo.git('worktree', 'add', '--quiet', '--detach', site.root);

  const options = {
    repository: { root: repo.root, commonDir: join(repo.root, '.git') },
    cacheDir: join(state, 'cache'),
    tag: randomUUID(),
    maxHeavy: 4,
    mask: (text) => text,
    ...given,
  };
  const shell = new Shell(options);

  vi.stubEnv('HOME', repo.env.HOME);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await shell.close();
  });

  const bash = (command, input = {}, signal = never) =>
    shell.runTool({ name: 'bash', input: { command, ...input } }, site, signal);
  const output = (id, stop = false) =>
    shell.runTool({ name: 'bash_output', input: { id, stop } }, site, never);
  const background = async (command) =>
    /bg_\w+/.exec((await bash(command, { background: true })).text)[0];

  return { repo, home: repo.env.HOME, state, site, options, shell, bash, output, background };
}

/** A long `sleep` that no other test runs, and a count of its live processes. */
export function sleeper() {
  const seconds = `120.${randomInt(1e9)}`;

  const isOurs = (pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };

  return { sleep: `sleep ${seconds}`, count: () => fs.readdirSync('/proc').filter(isOurs).length };
}

export const eventually = (read) => vi.waitFor(read, { timeout: 30_000, interval: 20 });
