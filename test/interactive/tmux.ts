import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { needs } from '../support/needs.ts';
import { tempDir } from '../support/repo.ts';

const BIN = join(import.meta.dirname, '../../dist/partitur.js');
const PATIENCE = { timeout: 30_000, interval: 40 };

/** Keeps the command's process id and exit code, and outlives it so that its last screen stays. */
const WRAPPER = `exec 3<&0; "$@" <&3 & echo $! > "$0/pid"; wait $!; echo $? > "$0/code"; exec cat`;

export const hasTmux = needs(
  'the interactive terminal',
  spawnSync('tmux', ['-V']).status === 0,
  'Install tmux.',
);

/** Starts the built command on an 80 by 24 pseudo-terminal, in a tmux server of its own. */
export async function terminal({ repo, env }, args = [], extraEnv = {}) {
  const folder = tempDir();
  const options = { cwd: repo.root, env: { ...env, LANG: 'C.UTF-8', ...extraEnv } };
  const server = ['-u', '-f', '/dev/null', '-S', join(folder, 'socket')];
  const tmux = async (...words) =>
    (await promisify(execFile)('tmux', [...server, ...words], options)).stdout;
  const numberIn = (name) => {
    const path = join(folder, name);
    return existsSync(path) ? Number.parseInt(readFileSync(path, 'utf8'), 10) : Number.NaN;
  };

  const command = ['sh', '-c', WRAPPER, folder, process.execPath, BIN, ...args];
  await tmux('new-session', '-d', '-x', '80', '-y', '24', ...command);
  onTestFinished(async () => {
    if (Number.isNaN(numberIn('code'))) spawnSync('kill', ['-KILL', String(numberIn('pid'))]);
    await tmux('kill-server').catch(() => {});
  });

  const screen = (...flags) => tmux('capture-pane', '-p', ...flags);
  const everything = () => screen('-S', '-');
  const press = (...keys) => tmux('send-keys', ...keys);
  const type = (text) => press('-l', '--', text);

  return {
    tmux,
    screen,
    everything,
    press,
    type,
    enter: (text) => type(text).then(() => press('Enter')),
    paste: (text) => tmux('set-buffer', text).then(() => tmux('paste-buffer', '-p')),
    /** Waits until the screen shows this. */
    shows: (text) => expect.poll(screen, PATIENCE).toMatch(text),
    /** Waits until the screen or its scrollback holds this. */
    printed: (text) => expect.poll(everything, PATIENCE).toMatch(text),
    signal: (name) => process.kill(numberIn('pid'), name),
    async exitCode() {
      await expect.poll(() => numberIn('code'), PATIENCE).not.toBeNaN();
      return numberIn('code');
    },
  };
}
