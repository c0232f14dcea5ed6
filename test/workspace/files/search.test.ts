import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/repo.ts';
import { createStage, SECRET } from './stage.ts';

function createProject() {
  const stage = createStage({
    'src/a.ts': 'hit 1\n',
    'gone.ts': 'hit 2\n',
    'out/kept.ts': 'hit 3',
  });
  stage.write({
    '.gitignore': 'out\n',
    'out/built.ts': 'hit 4\n',
    'src/[é] b.ts': 'miss\r\nhit 5\r\n',
    'src/c.md': 'hit 6\n',
    'src/d.bin': 'hit 7\0',
  });
  fs.rmSync(join(stage.root, 'gone.ts'));
  return stage;
}

const manyFiles = Object.fromEntries(Array.from({ length: 230 }, (_, n) => [`f${n}`, 'hit\n']));

describe('glob', () => {
  test('lists tracked and new files, but not ignored or deleted ones', async () => {
    const { text } = createProject();

    expect(await text('glob', { pattern: '**/*.ts' })).toBe('out/kept.ts\nsrc/[é] b.ts\nsrc/a.ts');
    expect(await text('glob', { pattern: './src/*.{md,x}' })).toBe('src/c.md');
    expect(await text('glob', { pattern: '../*' })).toContain('outside');
  });

  test.each([
    ['app/(shop)/**/*.tsx', 'app/(shop)/[...slug]/page.tsx'],
    ['**/(shop)/**/*.[jt]sx', 'app/(shop)/[...slug]/page.tsx'],
    ['**/[...slug]/*', 'app/(shop)/[...slug]/page.tsx'],
    ['app/\\(shop\\)/**', 'app/(shop)/[...slug]/page.tsx'],
    ['**/[[...all]]/*', 'app/[[...all]]/a.md'],
    ['app/**/*.@(md|txt)', 'app/[[...all]]/a.md'],
    ['app/(shop)', 'app/(shop)/[...slug]/page.tsx'],
    ['Menü/*', 'Menü/é.txt'.normalize('NFD')],
    ['**/é.txt', 'Menü/é.txt'.normalize('NFD')],
  ])('%s finds %s, and so does grep with that glob', async (pattern, name) => {
    const names = ['app/(shop)/[...slug]/page.tsx', 'app/[[...all]]/a.md', 'Menü/é.txt'];
    const { text } = createStage(Object.fromEntries(names.map((n) => [n.normalize('NFD'), 'x'])));

    expect(await text('glob', { pattern })).toBe(name);
    expect(await text('grep', { pattern: 'x', glob: pattern, files_only: true })).toContain(name);
  });

  test('starts at a path, at a path that a command printed, or in an ignored folder', async () => {
    const { text, scratch } = createProject();

    expect(await text('glob', { pattern: '*.md', path: 'src' })).toBe('src/c.md');
    expect(await text('glob', { pattern: join(scratch, 'checkout/src/*.md') })).toBe('src/c.md');
    expect(await text('glob', { pattern: 'out/*' })).toBe('out/built.ts\nout/kept.ts');
    expect(await text('glob', { pattern: '*', path: 'gone' })).toContain('does not exist');
  });

  test('says how many it left out', async () => {
    expect(await createStage(manyFiles).text('glob', { pattern: '*' })).toContain('[30 more');
  });
});

describe('grep', () => {
  test('searches tracked and new files, but not ignored or binary ones', async () => {
    expect(await createProject().text('grep', { pattern: '\\bhit \\d' })).toBe(
      'out/kept.ts:1:hit 3\nsrc/[é] b.ts:2:hit 5\nsrc/a.ts:1:hit 1\nsrc/c.md:1:hit 6',
    );
  });

  test.each([
    [{ glob: '*.md' }, 'src/c.md:1:hit 6'],
    [{ glob: '!*.ts', path: 'src' }, 'src/c.md:1:hit 6'],
    [{ path: 'src/[é] b.ts' }, 'src/[é] b.ts:2:hit 5'],
    [{ path: 'out/built.ts' }, 'out/built.ts:1:hit 4'],
    [{ path: 'out' }, 'out/built.ts:1:hit 4\nout/kept.ts:1:hit 3'],
  ])('can be narrowed by %j', async (scope, expected) => {
    expect(await createProject().text('grep', { pattern: 'hit', ...scope })).toBe(expected);
  });

  test('guarantee 10: does not follow a link that replaced a tracked folder', async () => {
    const { text, root, scratch, link } = createProject();
    writeFiles(scratch, { 'other/a.ts': 'private', 'other/kept.ts': 'private' });
    for (const folder of ['src', 'out']) {
      fs.rmSync(join(root, folder), { recursive: true });
      link('../other', folder);
    }

    expect(await text('grep', { pattern: 'private' })).toMatch(/^No matches/);
    expect(await text('git_read', { command: 'diff' })).not.toContain('private');
  });

  test('bounds its matches and lines, after masking', async () => {
    const { text } = createStage({ ...manyFiles, a: `hit${SECRET.repeat(500)}` });

    const lines = (await text('grep', { pattern: 'hit' })).split('\n');

    expect(lines).toHaveLength(201);
    expect(lines[0]).toMatch(/^a:1:hit\*+ \[\d+ characters left out\]$/);
    expect(lines[200]).toContain('231 files');
  });

  test.each([
    ['(?i)übersicht', 'Übersicht'],
    ['\\p{Han}{2}$', '保存'],
    ['caf[eé] noir', 'café noir'],
    ['café noir', 'café noir'.normalize('NFD')],
    ['(?<=a)b(?!c)', 'ab'],
    ['\\<\\/p\\>', '</p>'],
    ['^one$', '\uFEFFone\r\n'],
    ['^one(?=$)', 'one\r\n'],
    ['one\\r$', 'one\r\n'],
    ['one\\ntwo', 'one\r\ntwo\r\n'],
    ['two', 'one\rtwo\r'],
    ['^é one$', Buffer.from('\uFEFFé one\r\n', 'utf16le')],
    ['^é one$', Buffer.from('\uFEFFé one\r\n', 'utf16le').swap16()],
    ['caf. noir', Buffer.from('caf\xe9 noir', 'latin1')],
  ])('finds %s in %j', async (pattern, content) => {
    const { text } = createStage({ a: content, '.gitattributes': 'a -diff', '.ignore': 'a' });

    expect(await text('grep', { pattern })).toMatch(/^a:1:/);
  });

  test('names what it could not search or show, and what the glob kept out', async () => {
    const { text } = createStage({
      old: Buffer.from('caf\xe9', 'latin1'),
      bin: 'hit\0',
      a: 'x\uFFFD',
    });

    expect(await text('grep', { pattern: 'café' })).toMatch(/Not UTF-8.*: old\]$/);
    expect(await text('grep', { pattern: 'hit', path: 'bin' })).toMatch(/binary.*: bin\]$/);
    expect(await text('grep', { pattern: 'x', glob: '*.js' })).toMatch(/outside the glob: a\]$/);
    expect(await text('grep', { pattern: 'x\\|y' })).toContain('Use | for');
  });

  test('heeds no ignore rule from above the worktree, and reads a file too large to show', async () => {
    const { text, write, scratch } = createStage();
    writeFiles(scratch, { '.gitignore': '*', '.git/HEAD': '' });
    write({ 'big.log': `${'line\n'.repeat(3e6)}hit` });

    expect(await text('grep', { pattern: 'hit' })).toBe('big.log:3000001:hit');
  });

  test('shows the match in a long line', async () => {
    const { text } = createStage({ a: `${`é${SECRET}`.repeat(900)}limit=42${'.'.repeat(900)}` });

    expect(await text('grep', { pattern: 'limit' })).toMatch(/^a:1:\[\d+ .*limit=42\.+ \[\d+ /);
  });

  test('gives the lines around a match, or only the names, in any case', async () => {
    const { text } = createStage({ a: '1\n2\nHit\n4\n5\n6\nhit\n', b: 'HIT' });
    const input = { pattern: 'hit', ignore_case: true };

    expect(await text('grep', { ...input, context: 1 })).toBe(
      'a-2-2\na:3:Hit\na-4-4\n--\na-6-6\na:7:hit\n--\nb:1:HIT',
    );
    expect(await text('grep', { ...input, files_only: true })).toBe('a\nb');
  });

  test('takes a pattern that looks like an option, and explains a bad one', async () => {
    const { text } = createStage({ a: '--help' });

    expect(await text('grep', { pattern: '--help' })).toBe('a:1:--help');
    expect(await text('grep', { pattern: 'f(' })).toContain('escape');
  });
});

describe('git_read', () => {
  test('shows changes, new files, history and authors', async () => {
    const { text, commit, write } = createStage({ a: 'one\n' });
    commit({ a: 'two\n' }, 'Second');
    write({ a: `${SECRET}\n`, b: '' });

    expect(await text('git_read', { command: 'diff' })).toMatch(/-two\n\+\*\*\*\n.*diff: b\]/s);
    expect(await text('git_read', { command: 'diff', revision: 'HEAD~ HEAD' })).toContain('+two');
    expect(await text('git_read', { command: 'log', path: 'a' })).toMatch(/Second\n.*Start/);
    expect(await text('git_read', { command: 'show', revision: 'HEAD~:a' })).toBe('one\n');
    expect(await text('git_read', { command: 'blame', revision: 'HEAD', path: 'a' })).toMatch(
      /Test.*two/,
    );
  });

  test('takes no option or outside file through revision or path', async () => {
    const { call, root, scratch } = createStage();
    writeFiles(scratch, { other: 'private' });

    for (const revision of ['--output=x', 'HEAD --output=x', '../other', join(scratch, 'other')]) {
      expect((await call('git_read', { command: 'diff', revision })).text).toMatch(/no options/);
    }
    await call('git_read', { command: 'diff', path: '--output=x' });

    expect(fs.readdirSync(root)).toEqual(['.git', 'README.md']);
  });

  test('runs no external diff and no textconv', async () => {
    const { call, git, write, root } = createStage({ a: 'one\n', '.gitattributes': 'a diff=x' });
    git('config', 'diff.x.textconv', 'touch ran; cat');
    git('config', 'diff.external', 'touch ran; true');
    write({ a: 'two\n' });

    for (const command of ['diff', 'log', 'show', 'blame']) {
      expect((await call('git_read', { command, path: 'a' })).isError).toBe(false);
    }

    expect(fs.existsSync(join(root, 'ran'))).toBe(false);
  });
});

test('a pattern that says so crosses lines, and a glob may list one choice', async () => {
  const { text } = createStage({ 'a.ts': 'open(\r\n  close\r\n' });

  for (const pattern of ['(?s)open.*close', 'open[\\s\\S]*?close']) {
    expect(await text('grep', { pattern })).toBe('a.ts:1:open(\na.ts:2:  close');
  }
  expect(await text('glob', { pattern: '**/*.{ts}' })).toBe('a.ts');
});
