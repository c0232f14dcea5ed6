import { statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { markdownRows } from '../../src/cli/interactive/markdown.ts';
import { openHistory, withAttachments, withoutAttachments } from '../../src/index.ts';
import { createRepo } from '../support/repo.ts';

test('Markdown is laid out as lists, tables and code', () => {
  const text =
    '1. **One** two three four\n   - [x] [doc](http://d)\n\n| a | b |\n|-|-|\n| 日本 | `c` |\n\n```js\n# kept *\n```';

  expect(markdownRows(text, 24).join('\n')).toBe(
    '1. One two three four\n   • [x] doc (http://d)\n\na     b\n────  ───\n日本  `c`\n\n  # kept *',
  );
});

test('no Markdown overflows a row or drives the terminal', () => {
  const piece = fc.constantFrom(
    ...['> ', '- ', '1. ', '\n', '\n\n', '```', '|a|b|\n|-|-|\n', '|', '**', '[x](', ')', '[^n]: '],
    ...['&#27;[2J', '&#x202e;', '&#9;', '\u001B', '<b>', '日本語', 'x'.repeat(50), '> '.repeat(40)],
  );

  fc.assert(
    fc.property(fc.array(piece, { maxLength: 25, size: 'max' }), (pieces) => {
      for (const row of markdownRows(pieces.join(''), 40)) {
        expect(stringWidth(row)).toBeLessThanOrEqual(40);
        expect(row).not.toMatch(/[\p{Cc}\u202e]/u);
      }
    }),
    { seed: 3, numRuns: 300 },
  );
});

test('a mention attaches a file or lists a folder, and never a secret or what lies outside', async () => {
  const repo = createRepo({ 'src/a.js': 'committed', '.gitignore': 'local\n' });
  repo.write({
    'src/new.md': '\uFEFFuntracked',
    '.env': 'A=1',
    local: '',
    'b.bin': '\0',
    '../out': '',
  });
  symlinkSync('.env', join(repo.root, 'link'));
  const typed = 'See @new.md, (@src/) and @types/node, says me@a.js.';
  const message = await withAttachments(typed, join(repo.root, 'src'));

  expect(withoutAttachments(message)).toEqual({ text: typed, paths: ['src/new.md', 'src/'] });
  expect(message).toMatch(/>\nuntracked\n<.*>\nsrc\/new\.md\nsrc\/a\.js\n</s);
  for (const path of ['.env', 'link', 'local', 'b.bin', '../out']) {
    await expect(withAttachments(`@${path}`, repo.root)).rejects.toThrow(
      `@${path} cannot be attached`,
    );
  }

  const deny = ['Read(src/a.js)'];
  await expect(withAttachments('@src/a.js', repo.root, deny)).rejects.toThrow('Read(src/a.js)');
  expect(await withAttachments('@src/', repo.root, deny)).not.toContain('a.js');
});

test('the history lasts, is private, and holds no masked value', async () => {
  const repo = createRepo();
  const place = { cwd: repo.root, env: { ...repo.env, API_TOKEN: 'swordfish' } };
  const [one, other] = await Promise.all([openHistory(place), openHistory(place)]);
  one.add('two\nlines', []);
  other.add('Use swordfish', ['API_TOKEN']);

  expect((await openHistory(place)).entries).toEqual(['two\nlines', 'Use [masked secret]']);
  expect(statSync(join(repo.env.PARTITUR_HOME, 'history')).mode & 0o077).toBe(0);
});
