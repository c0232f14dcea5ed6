import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../store/support.ts';
import { load } from './support.ts';

test('both files are read in any letter case, without BOM and CRLF', async () => {
  const { instructions } = await load({
    'Agents.md': '\uFEFF\r\nOne\r\ntwo\r\n',
    'claude.MD': 'Three',
  });

  expect(instructions).toBe(
    'Contents of Agents.md:\n\nOne\ntwo\n\nContents of claude.MD:\n\nThree',
  );
});

test.each([
  ['a copy', { 'CLAUDE.md': 'Use tabs.\r\n' }, {}],
  ['a link', {}, { 'CLAUDE.md': 'AGENTS.md' }],
  ['a link as a commit stores it', { 'CLAUDE.md': 'AGENTS.md' }, {}],
  ['an import', { '.claude/CLAUDE.md': '@../AGENTS.md\n' }, {}],
])('%s of the other file adds nothing', async (_, files, links) => {
  const { instructions } = await load({ 'AGENTS.md': 'Use tabs.\n', ...files }, links);

  expect(instructions).toBe('Contents of AGENTS.md:\n\nUse tabs.');
});

test('imports are relative to their file, survive a cycle and stop four deep', async () => {
  const { instructions, warnings } = await load({
    'CLAUDE.md': 'See @docs/1.md, and ask @team about @docs or @/lib.',
    'docs/1.md': 'first (@2.md) @../CLAUDE.md',
    'docs/2.md': 'second @./3.md#part',
    'docs/3.md': 'third @4.md.',
    'docs/4.md': 'fourth @5.md',
    'docs/5.md': 'fifth',
  });

  expect(instructions).toMatch(/first.*second.*third.*fourth @5.md$/s);
  expect(warnings).toEqual([]);
});

test('a path in code or in an address is not an import', async () => {
  const text = 'Type ` @a.md `, write to me@a.md\n```\n@a.md\n```';

  const { instructions } = await load({ 'AGENTS.md': text, 'a.md': 'imported' });

  expect(instructions).not.toContain('imported');
});

test('no import or link brings in a secret or a file from outside, and each is reported', async () => {
  const outside = scratch({ 'secret.md': 'hunter2' });
  const paths = ['.env', 'local.json', '.git/config', 'out.md', 'in.md', `${outside}/secret.md`];

  const { instructions, warnings } = await load(
    {
      'AGENTS.md': paths.map((path) => `@${path}`).join('\n'),
      '.gitignore': 'local.json\n',
      '.env': 'hunter2',
      'local.json': 'hunter2',
    },
    { 'out.md': join(outside, 'secret.md'), 'in.md': '.env', 'CLAUDE.md': 'local.json' },
  );

  expect(instructions).not.toMatch(/hunter2|\[core]/);
  expect(warnings).toEqual([...paths, 'CLAUDE.md'].map((path) => expect.stringContaining(path)));
});

test('settings behind a link out of the repository are an error, since they may hold deny rules', async () => {
  const outside = join(scratch({ 'p.json': '{}' }), 'p.json');

  await expect(load({}, { 'partitur.json': outside })).rejects.toThrow(
    'leads out of the repository',
  );
});

test('instructions past the limit are refused with the file that passed it', async () => {
  const files = { 'AGENTS.md': '@big.md', 'big.md': 'x'.repeat(300_000) };

  await expect(load(files)).rejects.toThrow('big.md takes the instructions past their limit');
});
