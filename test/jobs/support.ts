import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { tempDir } from '../support/repo.ts';
import { command } from '../support/team.ts';

/** Lets commands run whether or not this machine has a sandbox. */
export const ALLOW_BASH = ['--allow', 'Bash'];

/** Waits for the built command, and fails with all its output unless it exits with `code`. */
export async function exits(code, started) {
  const result = await started.ended;
  expect(result.code, result.stdout + result.stderr).toBe(code);
  return result;
}

export function until(condition) {
  return vi.waitUntil(condition, { timeout: 25_000, interval: 20 });
}

/** A model's answer that never comes, and a way to know that it was asked for. */
export function stall() {
  const gate = { asked: false, open: false };
  gate.or = (answer) => () => {
    gate.asked = true;
    return gate.open ? answer : new Promise(() => {});
  };
  return gate;
}

export async function killOnce(condition, started) {
  await until(condition);
  started.child.kill('SIGKILL');
  await started.ended;
}

/** A shallow clone at another path, with a state folder of its own, as on a fresh CI runner. */
export function runner({ repo, env }) {
  const cwd = join(tempDir(), 'checkout');
  repo.git('clone', '--quiet', '--depth=1', `file://${repo.root}`, cwd);
  const place = { cwd, env: { ...env, PARTITUR_HOME: tempDir() } };

  return {
    ...place,
    cli: (...args) => command(args, place),
    git: (...args) => repo.git('-C', cwd, ...args),
  };
}

/** The file that a batch's worker was given. */
export function fileOf({ heard }) {
  const name = heard.match(/^Your file: (.*)$/m)[1];
  return name.startsWith('"') ? JSON.parse(name) : name;
}
