import { expect, test } from 'vitest';
import { bash, call, complete, write } from '../../../src/testing/index.ts';
import { adds, callsOf } from '../../support/script.ts';
import { stage } from '../../support/team.ts';

test('a search sees every change since the last one: a write, a command and a merge', async () => {
  const list = call('glob', { pattern: '*.txt' });
  const script = [[list, write('b.txt', ''), list, bash('touch c.txt'), list], complete()];
  const team = await stage(
    {
      members: [{ name: 'ann', task_id: 'a' }],
      tasks: {
        a: { script },
        z: adds('z.txt', { blocked_by: ['a'] }),
        last: { blocked_by: ['z'], read_only: true, script: [list, complete()] },
      },
      study: [list],
    },
    { 'a.txt': '' },
  );

  await team.run({ team: 1, sandbox: 'off', allow: ['Bash'] });

  const listings = callsOf(team, 'ann').filter(({ name }) => name === 'glob');
  expect(listings.map(({ text }) => text.replaceAll(/\.txt\n?/g, ''))).toEqual([
    'a',
    'ab',
    'abc',
    'abcz',
  ]);
});
