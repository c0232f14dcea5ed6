import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/repo.ts';
import { createStage, SECRET } from './stage.ts';

const refusal = (words) => ({ isError: true, text: expect.stringContaining(words) });
const latin1 = (text) => Buffer.from(text, 'latin1');

describe('paths', () => {
  test('guarantee 10: no path or link leads out of the worktree or into .git', async () => {
    const { call, link, scratch, read, write } = createStage();
    const outside = join(scratch, 'repo-2');
    writeFiles(outside, { 'a.txt': 'private' });
    write({ 'sub/.GIT/config': 'private' });
    link(outside, 'folder');
    link(join(outside, 'a.txt'), 'file');
    link(join(outside, 'new.txt'), 'dangling');
    link('.git', 'git');
    link('loop', 'loop');
    const config = read('.git/config');

    for (const path of [
      ...[join(outside, 'a.txt'), '../repo-2/a.txt', 'folder/a.txt', 'folder/new/b.txt', 'file'],
      ...['dangling', 'dangling/b', 'loop', '.git/config', 'sub/.GIT/config', 'git/config', 'a\0'],
    ]) {
      for (const result of [
        await call('read_file', { path }),
        await call('write_file', { path, content: 'x' }),
        await call('edit_file', { path, old_text: 'private', new_text: 'x' }),
        await call('grep', { pattern: '.', path }),
        await call('git_read', { command: 'blame', path }),
      ]) {
        expect(result, path).toEqual({ isError: true, text: expect.not.stringMatching(/private/) });
      }
    }

    expect((await call('grep', { pattern: 'private' })).text).toMatch(/^No matches/);
    expect(fs.readdirSync(outside)).toEqual(['a.txt']);
    expect([read('file'), read('.git/config')]).toEqual(['private', config]);
  });

  test('guarantee 10: a missing worktree is an error, and is not made again', async () => {
    const { call, root } = createStage();
    fs.rmSync(root, { recursive: true });

    expect(await call('write_file', { path: 'a/b', content: '' })).toEqual(refusal('missing'));
    expect(fs.existsSync(root)).toBe(false);
  });

  test('a link within the worktree is followed and stays a link', async () => {
    const { call, link, read, root } = createStage();
    link('README.md', 'alias');

    await call('write_file', { path: join(root, 'alias'), content: 'new' });

    expect(read('README.md')).toBe('new');
    expect(fs.readlinkSync(join(root, 'alias'))).toBe('README.md');
  });

  test('a FIFO or a folder is refused, and hangs nothing', async () => {
    const { call, root } = createStage();
    execFileSync('mkfifo', [join(root, 'pipe')]);

    expect(await call('read_file', { path: 'pipe' })).toEqual(refusal('regular file'));
    expect(await call('write_file', { path: 'pipe', content: '' })).toEqual(refusal('regular'));
    expect(await call('write_file', { path: '.', content: '' })).toEqual(refusal('folder'));
    expect((await call('grep', { pattern: 'x', path: 'pipe' })).text).toMatch(/^No matches/);
  });
});

describe('read_file', () => {
  test('gives a long file in pages that add up to it', async () => {
    const content = Array.from({ length: 5000 }, (_, n) => `${'x'.repeat(n % 90)}\n`).join('');
    const { text } = createStage({ 'a.txt': content });

    let joined = '';
    for (let offset = 1; offset; ) {
      const page = await text('read_file', { path: 'a.txt', offset });
      expect(page.length).toBeLessThan(50_100);
      joined += page.replace(/\n\[Lines .*\]$/, '');
      offset = Number(/offset (\d+)\]$/.exec(page)?.[1]);
    }

    expect(joined).toBe(content);
  });

  test('numbers its lines when asked, and an edit that copied the numbers is told so', async () => {
    const { text } = createStage({ a: 'one\n\nthree\n' });

    expect(await text('read_file', { path: 'a', numbered: true })).toBe('1\tone\n2\t\n3\tthree\n');
    expect(await text('read_file', { path: 'a', numbered: true, offset: 3 })).toMatch(/^3\tthree/);
    expect(await text('edit_file', { path: 'a', old_text: '1\tone', new_text: '' })).toContain(
      'Leave out the number',
    );
  });

  test('says what to do about a file that it cannot show', async () => {
    const { call, write } = createStage({ 'a.png': '\x89PNG\0', 'a.txt': 'one\n' });
    write({ 'huge.log': Buffer.alloc(11 * 2 ** 20, 'x') });

    expect(await call('read_file', { path: 'a.png' })).toEqual(refusal('binary'));
    expect(await call('read_file', { path: 'huge.log' })).toEqual(refusal('grep'));
    expect(await call('read_file', { path: 'b.txt' })).toEqual(refusal('glob'));
    expect(await call('read_file', { path: 'a.txt', offset: 5 })).toEqual(refusal('1 to 1'));
  });

  test('a cut leaves no half of a character or a secret', async () => {
    const { text } = createStage({ a: `x${'🎻'.repeat(30_000)}`, b: '.'.repeat(49_995) + SECRET });

    expect((await text('read_file', { path: 'a' })).isWellFormed()).toBe(true);
    expect(await text('read_file', { path: 'b' })).toMatch(/\.\*\*\*$/);
  });
});

describe('edit_file', () => {
  const edit = (stage, old_text, new_text, replace_all = false) =>
    stage.call('edit_file', { path: 'a', old_text, new_text, replace_all });

  test.each([
    ['UTF-8 with a BOM', (word) => Buffer.from(`\uFEFFé ${word}\r\n`)],
    ['Latin-1', (word) => latin1(`caf\xe9 ${word} \xff\n`)],
    ['GBK', (word) => latin1(`\xd6\xd0\xce\xc4 ${word}\n`)],
    ['UTF-16 LE', (word) => Buffer.from(`\uFEFFé🎻 ${word}\r\n`, 'utf16le')],
    ['UTF-16 BE', (word) => Buffer.from(`\uFEFFé🎻 ${word}\r\n`, 'utf16le').swap16()],
  ])('changes no other byte of a file in %s', async (_, fileWith) => {
    const stage = createStage({ a: fileWith('old') });

    expect(await stage.text('read_file', { path: 'a' })).toContain(' old');
    await edit(stage, 'old', '$& new');

    expect(stage.bytes('a')).toEqual(fileWith('$& new'));
  });

  test('refuses what could damage a file that is not UTF-8', async () => {
    const gbk = latin1('\x81\x61bc old');
    const stage = createStage({ a: gbk });

    expect(await edit(stage, 'abc', 'x')).toEqual(refusal('inside a character'));
    expect(await edit(stage, 'old', 'é')).toEqual(refusal('ASCII'));
    expect(stage.bytes('a')).toEqual(gbk);
  });

  test('text copied from read_file matches, and lines keep their endings', async () => {
    const stage = createStage();
    const endings = fc.array(fc.constantFrom('\n', '\r\n'), { minLength: 1, maxLength: 8 });

    const property = fc.asyncProperty(endings, fc.nat(), fc.boolean(), async (ends, n, asLf) => {
      const content = ends.map((end, line) => `line ${line}${end}`).join('');
      const change = (text) => text.replace(`line ${n % ends.length}`, 'changed');
      stage.write({ a: content });

      const shown = await stage.text('read_file', { path: 'a' });
      const copied = asLf ? shown.replaceAll('\r', '') : shown;
      await edit(stage, copied, change(copied));

      expect(stage.read('a')).toBe(change(content));
    });

    await fc.assert(property, { seed: 45 });
  });

  test('new lines take the ending of the place where they go', async () => {
    const stage = createStage({ a: 'x\ny\r\nx\r\nx' });

    await edit(stage, 'x', '1\n2', true);

    expect(stage.read('a')).toBe('1\n2\ny\r\n1\r\n2\r\n1\r\n2');
  });

  test('refuses a missing, ambiguous or empty old_text, and says where to look', async () => {
    const stage = createStage({ a: 'one\n\ttwo\none\naaa' });

    expect(await edit(stage, 'one', 'x')).toEqual(refusal('lines 1, 3'));
    expect(await edit(stage, 'aa', 'x')).toEqual(refusal('2 times'));
    expect(await edit(stage, '  two', 'x')).toEqual(refusal('at line 2'));
    expect(await edit(stage, '', 'x')).toEqual(refusal('write_file'));
    expect(stage.git('status', '--short')).toBe('');
  });

  test("keeps the file's mode, and leaves a hard link's twin alone", async () => {
    const stage = createStage({ a: 'old' });
    fs.chmodSync(join(stage.root, 'a'), 0o751);
    fs.linkSync(join(stage.root, 'a'), join(stage.scratch, 'twin'));

    await edit(stage, 'old', 'new');

    expect(fs.statSync(join(stage.root, 'a')).mode & 0o777).toBe(0o751);
    expect([stage.read('a'), stage.read('../twin')]).toEqual(['new', 'old']);
  });
});

test('write_file makes the folders above a new file, and nothing else', async () => {
  const { call, read, git } = createStage();

  await call('write_file', { path: 'a/b/c.txt', content: 'é\r\n' });

  expect(read('a/b/c.txt')).toBe('é\r\n');
  expect(git('status', '--short', '-uall')).toBe('?? a/b/c.txt');
});

describe('write_file over a file', () => {
  const utf16 = (text) => Buffer.from(text, 'utf16le');

  test.each([
    ['CRLF', 'a\r\nb\r\n', 'a\r\nnew\r\nb\r\n'],
    ['CR', 'a\rb\r', 'a\rnew\rb\r'],
    ['mixed', 'a\nb\r\nc\r\n', 'a\nnew\r\nb\r\n'],
    ['byte order mark', '\uFEFFa\n', '\uFEFFa\nnew\nb\n'],
    ['UTF-16', utf16('\uFEFFa\r\n'), utf16('\uFEFFa\r\nnew\r\nb\r\n')],
    ['UTF-16', utf16('\uFEFFa\n').swap16(), utf16('\uFEFFa\nnew\nb\n').swap16()],
  ])('keeps its %s, and says so with its old size', async (form, before, after) => {
    const { text, bytes } = createStage({ a: before });

    const said = await text('write_file', { path: 'a', content: 'a\nnew\nb\n' });

    expect(bytes('a')).toEqual(Buffer.from(after));
    expect(said).toContain(`replacing a file of ${Buffer.from(before).length} bytes`);
    expect(said).toContain(form);
  });

  test('refuses letters that the encoding of the file may not have', async () => {
    const { call, text, bytes } = createStage({ a: latin1('caf\xe9\n') });
    const content = await text('read_file', { path: 'a' });

    expect(await call('write_file', { path: 'a', content })).toEqual(refusal('not UTF-8'));
    expect(bytes('a')).toEqual(latin1('caf\xe9\n'));
  });

  test.each([
    ['NFD', 'NFC'],
    ['NFC', 'NFD'],
  ])('whose name is in %s finds it by the name in %s', async (stored, asked) => {
    const { call, text, git } = createStage({ ['é/ü'.normalize(stored)]: 'old' });
    const path = 'é/ü'.normalize(asked);

    await call('write_file', { path, content: 'new' });

    expect(await text('read_file', { path })).toBe('new');
    expect(git('status', '--short')).toMatch(/^ ?M [^\n]+$/);
  });
});
