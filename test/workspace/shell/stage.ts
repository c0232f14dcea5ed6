import { randomInt } from 'node:crypto';
import * as fs from 'node:fs';
import { beforeEach, onTestFinished, vi } from 'vitest';
import { Checkout } from '../../../src/workspace/checkout.ts';
import { createCheckoutContext } from '../../../src/workspace/checkout-context.ts';
import { findRepository } from '../../../src/workspace/git/repository.ts';
import { isolatedRepo } from '../git/support.ts';

export const never = new AbortController().signal;

export const BACKENDS = ['bubblewrap', 'sandbox-runtime'];

/** Chooses the back end for the tests of a `describe`. */
export function useBackend(name) {
  beforeEach(() => {
    vi.stubEnv('PARTITUR_TEST_SANDBOX', name);
    return () => void vi.unstubAllEnvs();
  });
}

/** A shell, and a worktree of a scratch repository to run it in. HOME is a scratch folder. */
export async function createStage(given, files = undefined) {
  const repo = isolatedRepo(files);
  const state = repo.env.PARTITUR_HOME;
  const repository = await findRepository(repo.root);

  const options = { repository, directory: state, maxHeavy: 4, copyIncludes: false, ...given };
  const context = createCheckoutContext(options);
  const { shell } = context;
  const checkout = new Checkout(context, 1);
  await checkout.reset(repository.head, 'keep');
  onTestFinished(() => shell.close());

  const bash = (command, input = {}, signal = never) =>
    shell.runTool({ name: 'bash', input: { command, ...input } }, checkout, signal);
  const output = (id, stop = false) =>
    shell.runTool({ name: 'bash_output', input: { id, stop } }, checkout, never);
  const background = async (command) =>
    /bg_\w+/.exec((await bash(command, { background: true })).text)[0];

  return {
    repo,
    home: repo.env.HOME,
    state,
    checkout,
    options,
    context,
    shell,
    bash,
    output,
    background,
  };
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
