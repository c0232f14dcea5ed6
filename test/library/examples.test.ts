import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { call, complete, read, send, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

/** Runs an example as its reader would. It imports the built package by name. */
async function example(name, cwd, env = {}) {
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [resolve(process.env.PARTITUR_TEST_EXAMPLES ?? 'examples', name)],
    {
      cwd,
      env,
    },
  );
  return stdout.trim().split('\n');
}

test('a program drives two teammates, answers their mail and calls no Lead model', async () => {
  const alice = ({ step, heard }) => {
    if (step === 0) return send('lead', 'Who is it for?');
    if (!heard.includes('First-time contributors.')) return 'I wait for the answer.';
    return [write('CONTRIBUTING.md', 'Welcome.\n'), complete('Written for first-timers.')];
  };
  const { repo, env, model } = await stage({
    tasks: {
      'alice-first': { script: alice },
      'bob-first': { script: [read('README.md'), complete('It lacks install steps.')] },
    },
  });

  const lines = await example('two-teammates.js', repo.root, env);
  const [outcome, branch] = lines.at(-1).split(': ');

  expect(outcome).toBe('done');
  expect(lines.join('\n')).toMatch(
    /^message from alice: Who is it for\?.*^result from alice: .*first-timers/ms,
  );
  expect(lines.join('\n')).toMatch(/^result from bob: .*install steps/ms);
  expect(repo.git('show', `${branch}:CONTRIBUTING.md`)).toBe('Welcome.');
  expect(new Set(model.requests.map(({ who }) => who))).toEqual(new Set(['alice', 'bob']));
});

test("a program's tools are called by the Lead and by a teammate", async () => {
  const close = call('close_ticket', { number: 7, comment: 'Added.' });
  const { repo, env, model } = await stage({
    study: [call('read_ticket', { number: 7 })],
    members: ['alice'],
    tasks: { licence: { script: [[write('LICENSE', 'MIT\n'), close], complete()] } },
  });

  const lines = await example('custom-tool.js', repo.root, env);

  expect(lines).toEqual(['alice closed ticket 7: Added.', expect.stringMatching(/^done: /)]);
  expect(model.requests[1].last[0].text).toBe('Add a LICENSE file with the MIT licence.');
});

test('a chart runs by itself as an XState actor', async () => {
  expect(await example('charts-alone.js')).toEqual([
    'The user asks alice to stop.',
    '  sends MAIL to teammate:alice',
    'She says no, which only the Lead would have to accept.',
    '  sends ANSWER to turn:alice',
    '  the request is pending',
    'A minute passes.',
    '  sends DISMISS to teammate:alice',
    '  sends MAIL to lead',
    '  the request is forced',
  ]);
});
