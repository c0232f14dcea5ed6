import { expect, test } from 'vitest';
import { bash, call, complete, edit, read, send, write } from '../../src/testing/index.ts';
import { commitsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';

const CONFIG = { team: 1, taskTries: 1, allow: ['Bash'] };

test.for([
  ['an edit that misses', edit('README.md', 'No such text', 'x')],
  ['a command that fails', bash('false')],
  ['a malformed call', call('write_file', { path: 'b' })],
])('work is not handed in beside %s, and no try is used up', async ([, failing]) => {
  const script = [
    [failing, write('a', 'x'), complete()],
    [write('b', 'x'), complete()],
  ];
  const { run, model, repo } = await stage({ members: ['ann'], tasks: { a: { script } } });

  const { outcome, branch } = await run(CONFIG);

  expect(outcome).toBe('done');
  expect(repo.git('show', `${branch}:b`)).toBe('x');
  expect(model.requests.findLast(({ who }) => who === 'ann').last).toMatchObject([
    { failed: true },
    { failed: false },
    { failed: true, text: expect.stringContaining('Not handed in') },
  ]);
});

test('a call after fail_task runs first, and is reported as it went', async () => {
  const script = [[call('fail_task', { reason: 'No.' }), send('lead', 'Sorry.')]];
  const team = await stage({ members: ['ann'], tasks: { a: { script } } });
  await team.run(CONFIG);

  const results = (await commitsOf(await team.open()))
    .flatMap(({ entries = [] }) => entries)
    .filter(({ agent, entry }) => agent === 'ann' && entry.kind === 'result');

  expect(results.map(({ entry }) => JSON.parse(entry.text))).toEqual([
    { sent: 'lead' },
    { task: 'a', accepted: true },
  ]);
});

test('a read that fails holds nothing back', async () => {
  const script = [[read('missing'), write('a', 'x'), complete()]];
  const { run, model } = await stage({ members: ['ann'], tasks: { a: { script } } });

  expect((await run(CONFIG)).outcome).toBe('done');
  expect(model.requests.filter(({ who }) => who === 'ann')).toHaveLength(1);
});

test('a red check is announced without the banner that its output begins with', async () => {
  const script = [[write('a', 'x'), complete()]];
  const { run, events } = await stage({ members: ['ann'], tasks: { a: { script } } });

  await run({ ...CONFIG, taskTries: 2, check: 'echo banner; test ! -e a' });

  expect(events('task_rejected')[0].reason).toMatch(/merged with the branch\.$/);
});
