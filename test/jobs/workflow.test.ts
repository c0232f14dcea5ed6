import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { call, complete, write } from '../../src/testing/index.ts';
import { listingsOf, ROOT } from '../manual/pages.ts';
import { tempDir } from '../support/repo.ts';
import { stage } from '../support/team.ts';
import { fileOf, runner } from './support.ts';

const WORKFLOW = listingsOf('docs/guides/overnight.md').find(({ runBy }) => runBy).text;

/** Plays the workflow's Partitur steps and its artifact on a fresh clone. Returns the exit codes. */
async function play(team, artifact, inputs, summary) {
  const { cwd, env } = runner(team);
  const launcher = `#!/bin/sh\nexec "${process.execPath}" "${ROOT}/dist/partitur.js" "$@"\n`;
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  writeFileSync(join(cwd, 'node_modules/.bin/partitur'), launcher, { mode: 0o755 });

  const codes = [];
  for (const { uses = '', run = '', ...step } of parse(WORKFLOW).jobs.migrate.steps) {
    const file = join(cwd, 'run.partitur');
    if (uses.includes('download-artifact') && inputs.earlier) copyFileSync(artifact, file);
    if (uses.includes('upload-artifact')) copyFileSync(file, artifact);
    if (!run.includes('partitur')) continue;

    const variables = Object.entries(step.env ?? {}).flatMap(([name, value]) => {
      const [, input] = /inputs\.(\w+)/.exec(value) ?? [];
      return input ? [[name, inputs[input] ?? '']] : [];
    });
    const all = { ...env, ...Object.fromEntries(variables), GITHUB_STEP_SUMMARY: summary };
    const shell = promisify(execFile)('sh', ['-ec', run], { cwd, env: all });
    codes.push((await shell.catch((error) => error)).code ?? 0);
  }
  return codes;
}

test('the documented workflow saves the run though its report fails, and can retry', async () => {
  const team = await stage(
    (request) =>
      fileOf(request) === 'src/b.js' && !request.heard.includes('An earlier batch')
        ? call('fail_task', { reason: 'Not today.' })
        : [write(fileOf(request), 'let\n'), complete()],
    { 'src/a.js': 'var\n', 'src/b.js': 'var\n' },
  );
  const [artifact, summary] = [join(tempDir(), 'run'), join(tempDir(), 'summary')];
  const caps = { budget: '40', timeout: '1h' };

  const first = await play(team, artifact, caps, join(tempDir(), 'no', 'folder'));
  const second = await play(team, artifact, { ...caps, earlier: '1', retry: 'true' }, summary);

  expect(first.map(Boolean)).toEqual([true, false, true]);
  expect(second).toEqual([0, 0, 0]);
  expect(readFileSync(summary, 'utf8')).toMatch(/1 of 1 files are done.*`src\/b.js` \| completed/s);
});
