import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { openRun, resumeRun, startRun } from '../../src/index.ts';
import { scriptedTeam, startScriptedModel } from '../../src/testing/index.ts';
import { createRepo, tempDir } from './repo.ts';

const BIN = join(import.meta.dirname, '../../dist/partitur.js');

/**
 * A scratch repository, a state folder and a scripted model, for one test. The test fails if the
 * model had to reject a request. `script` is a responder, or what `scriptedTeam` takes.
 */
export async function stage(script, files = { 'README.md': 'A sample.\n' }, modelOptions = {}) {
  const repo = await createRepo(files);
  const responder = typeof script === 'function' ? script : scriptedTeam(script);
  const model = await startScriptedModel(responder, modelOptions);

  const env = { PATH: process.env.PATH, HOME: tempDir(), PARTITUR_HOME: tempDir(), ...model.env };
  const place = { cwd: repo.root, env };
  const events = [];
  const onEvent = (event) => events.push(event);

  onTestFinished(async () => {
    await model.close();
    expect(model.rejections).toEqual([]);
  });

  async function owned(starting) {
    const run = await starting;
    onTestFinished(() => run.leave().catch(() => {}));
    return run;
  }

  const start = (config = {}, options = {}) =>
    owned(startRun({ goal: 'Build it.', ...place, config, onEvent, ...options }));
  const resume = (config = {}, options = {}) =>
    owned(resumeRun({ ...place, config, onEvent, ...options }));

  return {
    repo,
    model,
    env,
    start,
    resume,
    open: () => openRun(place),
    /** Runs to the end through the library, and returns the status. */
    run: async (config, options) => (await start(config, options)).ended,
    /** The events that the library's runs have published so far. */
    events: (type) => events.filter((event) => !type || event.type === type),
    /** Starts the built command. */
    cli: (...args) => command(args, place),
  };
}

export function command(args, { cwd, env, bin = BIN }) {
  const child = spawn(process.execPath, [bin, ...args], { cwd, env });
  onTestFinished(() => void child.kill('SIGKILL'));

  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }

  const events = (type) =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((event) => !type || event.type === type);
  const ended = once(child, 'close').then(([code, signal]) => ({
    code: code ?? signal,
    ...output,
  }));

  return { child, output, events, ended };
}
