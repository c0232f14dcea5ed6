import { expect, test } from 'vitest';
import { protocol } from '../../machines/protocol.ts';
import { continueRun, jobReport, landRun, startBatch } from '../../src/index.ts';
import { call, complete, verify, withChart, write } from '../../src/testing/index.ts';
import { batch } from '../../src/verify/scenarios/batch.ts';
import { tempDir } from '../support/repo.ts';
import { stage } from '../support/team.ts';
import { fileOf } from './support.ts';

const GIVE_UP = call('fail_task', { reason: 'I give up.' });
const edit = (files) => [...Object.entries(files).map((entry) => write(...entry)), complete()];

/** One worker takes the files in order. `scripts` has its replies for each, and then it gives up. */
async function batchOn(files, taskCheck) {
  let scripts = {};
  const team = await stage((request) => scripts[fileOf(request)][request.step] ?? GIVE_UP, files);
  const place = { cwd: team.repo.root, env: team.env, config: { team: 1, sandbox: 'off' } };

  const go = async (options, replies, begin = startBatch) => {
    scripts = replies;
    const run = await begin({ ...place, ...options });
    await run.ended;

    const { data, markdown } = await jobReport(run);
    const states = Object.fromEntries(data.files.map(({ file, state }) => [file, state]));
    return {
      ...data,
      markdown,
      states,
      show: (file) => team.repo.git('show', `${run.branch}:${file}`),
    };
  };
  return {
    start: (replies) => go({ each: ['*.sh'], template: 'Port {file}', taskCheck }, replies),
    retry: (replies) => go({ retry: true }, replies),
    async landAndContinue(files) {
      await landRun(place);
      team.repo.commit(files);
      return go({}, {}, continueRun);
    },
    told: (file) =>
      team.model.requests.findLast((request) => fileOf(request) === file).calls.at(-1),
  };
}

test("a task must change its file, and a done file's check binds others, in a retry too", async () => {
  const files = { 'a.sh': 'false\n', 'b.sh': 'false\n', 'c.sh': 'false\n' };
  const { start, retry, told } = await batchOn(files, 'sh {file}');

  const first = await start({
    'a.sh': [edit({ 'a.sh': 'true\n' })],
    'b.sh': [edit({ 'b.sh': 'true\n', 'a.sh': 'exit 1\n' }), edit({ 'a.sh': 'exit 0\n' })],
    'c.sh': [edit({ 'notes.txt': 'Done.\n' })],
  });

  expect(told('b.sh').text).toMatch(/`sh a.sh` failed.*another task has finished/s);
  expect(told('c.sh').text).toContain('notes.txt, but not your file, c.sh');
  expect(first.states).toEqual({ 'a.sh': 'completed', 'b.sh': 'completed', 'c.sh': 'failed' });
  expect(first).toMatchObject({ exit_code: 1, outside: [{ file: 'a.sh', by: 'b.sh' }] });
  expect(first.markdown).toMatch(/own file\n\n- `a.sh`, by the task for `b.sh`/);

  const second = await retry({ 'c.sh': [edit({ 'c.sh': 'true\n', 'b.sh': 'exit 1\n' })] });

  expect(told('c.sh').text).toContain('`sh b.sh` failed');
  expect(second.show('b.sh')).toBe('true');
});

test('a file that is broken from elsewhere, or put back, is not done, and a retry takes it', async () => {
  const files = { 'a.sh': 'false\n', 'b.sh': 'true\n', 'c.sh': 'false\n', lib: 'true\n' };
  const { start, retry } = await batchOn(files, 'sh {file}');

  const first = await start({
    'a.sh': [edit({ 'a.sh': '. ./lib\n' })],
    'b.sh': [edit({ 'b.sh': 'exit 0\n' })],
    'c.sh': [edit({ 'c.sh': 'true\n', lib: 'echo no; false\n', 'b.sh': 'true\n' })],
  });

  expect(first).toMatchObject({ outcome: 'partial', exit_code: 1 });
  expect(first.states).toEqual({ 'a.sh': 'broken', 'b.sh': 'broken', 'c.sh': 'completed' });
  expect(first.markdown).toMatch(/1 of 3 files are done.*`sh a.sh` fail. no.*put it back/s);

  const second = await retry({
    'a.sh': [edit({ lib: 'true\n' })],
    'b.sh': [edit({ 'b.sh': 'exit 0\n' })],
  });

  expect(second.states).toEqual({ 'a.sh': 'completed', 'b.sh': 'completed' });
  expect(second.exit_code).toBe(0);
});

test("a retry cannot put back an earlier batch's file, and landing puts back none", async () => {
  const files = { 'a.sh': 'old\n', 'b.sh': 'old\n', 'c.sh': 'old\n' };
  const { start, retry, landAndContinue } = await batchOn(files);

  await start({
    'a.sh': [edit({ 'a.sh': 'new\n' })],
    'b.sh': [edit({ 'b.sh': 'new\n' })],
    'c.sh': [],
  });
  const second = await retry({ 'c.sh': [edit({ 'c.sh': 'new\n', 'a.sh': 'old\n' })] });

  expect(second.states).toEqual({ 'a.sh': 'broken', 'c.sh': 'completed' });
  expect(second.exit_code).toBe(1);

  const later = await landAndContinue({ 'a.sh': 'old, with a comment\n' });
  expect(later.states).toEqual(second.states);
});

test('"no change needed" takes one call, is no failure and is not retried, if the check agrees', async () => {
  const files = { 'a.sh': 'true\n', 'b.sh': 'false\n' };
  const { start, retry, told } = await batchOn(files, 'sh {file}');
  const fine = complete('It is ported already.');

  const first = await start({ 'a.sh': [fine], 'b.sh': [fine] });

  expect(told('b.sh').text).toContain('`sh b.sh` failed');
  expect(first.files).toMatchObject([
    { state: 'unchanged', tries: 1, failure: null, reason: 'It is ported already.' },
    { state: 'failed' },
  ]);
  expect(first.markdown).toMatch(/`a.sh` \| no change needed .* It is ported already/);

  const second = await retry({ 'b.sh': [fine, edit({ 'b.sh': 'true\n' })] });
  expect(second.states).toEqual({ 'b.sh': 'completed' });

  const idle = await start({ 'a.sh': [fine], 'b.sh': [edit({ 'b.sh': 'true\n' })] });
  expect(idle).toMatchObject({ outcome: 'done', exit_code: 0 });
  await expect(retry({})).rejects.toThrow('nothing to retry');
});

test.for([
  ['task', { missesItsFile: () => false }, 'misses its file', 'landed without its file'],
  ['merge-queue', { taskChecksPassed: () => true }, 'breaks their files', 'b broke a'],
])('the checker notices when the %s chart lets a rule go', async ([chart, guards, flaw, said]) => {
  const { violations } = await verify({
    protocol: withChart(chart, protocol.charts[chart].machine.provide({ guards })),
    scenarios: [{ ...batch, git: [flaw], commands: undefined, crashes: false }],
  });

  expect(violations).toMatchObject([{ message: expect.stringContaining(said) }]);
});

test.each([
  ['at its merge', 1],
  ['on the last commit', 2],
])("a batch reports a file's check that fails once %s", async (_, failing) => {
  const count = `${tempDir()}/count`;
  const taskCheck = `[ {file} = b.js ] || { echo >> ${count}; [ $(wc -l < ${count}) != ${failing} ]; }`;
  const files = { 'a.js': 'var\n', 'b.js': 'var\n' };
  const team = await stage((request) => edit({ [fileOf(request)]: 'let\n' }), files);
  const run = await startBatch({
    ...{ cwd: team.repo.root, env: team.env, config: { team: 1, sandbox: 'off' } },
    ...{ template: 'Use let in {file}', each: ['*.js'], taskCheck },
  });
  await run.ended;

  const { data, markdown } = await jobReport(run);
  expect(data).toMatchObject({
    outcome: 'done',
    flakes: [{ command: expect.stringContaining('a.js') }],
  });
  expect(markdown).toMatch(/## Flaky checks\n\n.*a\.js.* gave two results/);
});
