import { expect, test } from 'vitest';
import { call, complete, send, write } from '../../src/testing/index.ts';
import { commitsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';

const CONFIG = { team: 1, taskTries: 1, allow: ['Bash'] };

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

test('a red check is announced without the banner that its output begins with', async () => {
  const script = [[write('a', 'x'), complete()]];
  const { run, events } = await stage({ members: ['ann'], tasks: { a: { script } } });

  await run({ ...CONFIG, taskTries: 2, check: 'echo banner; test ! -e a' });

  expect(events('task_rejected')[0].reason).toMatch(/merged with the branch\.$/);
});
