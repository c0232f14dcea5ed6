import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import {
  findRepository,
  listFiles,
  pinBase,
  readAt,
  unsavedPaths,
} from '../../../src/workspace/git/repository.ts';
import { filesAt, fingerprint, isolatedRepo } from './support.ts';

test('finds the repository from a subfolder and from a detached linked worktree', async () => {
  const repo = isolatedRepo({ 'src/a.txt': 'a' });
  const linked = join(repo.scratch, 'my répo');
  repo.git('worktree', 'add', '--detach', linked);
  const shared = { commonDir: join(repo.root, '.git'), head: repo.git('rev-parse', 'HEAD') };
  vi.stubEnv('GIT_DIR', '/elsewhere');

  expect(await findRepository(join(repo.root, 'src'))).toEqual({
    root: repo.root,
    folder: 'src',
    ...shared,
  });
  expect(await findRepository(linked)).toEqual({ root: linked, folder: '.', ...shared });
});

test('says what to do outside a repository, and with no git', async () => {
  const repo = isolatedRepo(null);
  await expect(findRepository(repo.scratch)).rejects.toThrow(/git init/);

  vi.stubEnv('PATH', repo.scratch);
  await expect(findRepository(repo.root)).rejects.toThrow(/install git/);
});

test('a repository with no commits gets an empty base, and stays unborn', async () => {
  const repo = isolatedRepo(null);
  const base = await pinBase(await findRepository(repo.root));

  expect(filesAt(repo, base)).toEqual([]);
  expect((await findRepository(repo.root)).head).toBeNull();
});

test('lists unsaved paths without refreshing the index', async () => {
  const repo = isolatedRepo({ 'touched.txt': 'a', 'edited.txt': 'a', '.gitignore': '*.log' });
  repo.write({ 'edited.txt': 'b', 'naïve file.txt': 'c', 'staged.txt': 'd', 'x.log': '' });
  repo.git('add', 'staged.txt');
  utimesSync(join(repo.root, 'touched.txt'), 1, 1);
  const before = fingerprint(repo);

  const paths = await unsavedPaths(await findRepository(repo.root));

  expect(paths.sort()).toEqual(['edited.txt', 'naïve file.txt', 'staged.txt']);
  expect(fingerprint(repo)).toEqual(before);
});

test('reads and lists files at a commit, not in the checkout', async () => {
  const repo = isolatedRepo({ 'src/a.ts': 'old\n', 'src/.b.ts': '', 'c.md': '' });
  repo.write({ 'src/a.ts': 'new\n', 'src/d.ts': '' });
  const repository = await findRepository(repo.root);

  expect(await readAt(repository, repository.head, 'src/a.ts')).toBe('old\n');
  expect(await readAt(repository, repository.head, 'src/d.ts')).toBeNull();
  expect(await listFiles(repository, repository.head)).toEqual(['c.md', 'src/.b.ts', 'src/a.ts']);
});
