import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { clean } from '../../../src/workspace/clean.ts';
import { bundleRun, unbundleRun } from '../../../src/workspace/git/bundle.ts';
import { diffOf, land } from '../../../src/workspace/git/land.ts';
import { findRepository } from '../../../src/workspace/git/repository.ts';
import { writeFiles } from '../../support/repo.ts';
import {
  existsIn,
  filesAt,
  fingerprint,
  isolatedRepo,
  leaseOf,
  never,
  offline,
  RUN,
  readIn,
  startRun,
} from './support.ts';

const verdict = (passed) => vi.fn(async () => ({ passed, cannotRun: false, output: '' }));

const landRun = ({ repository, branch, base }, recheck = verdict(true)) =>
  land({ repository, branch: branch.name, base, recheck });

const cleanRun = ({ repository, directory }, options = {}) =>
  clean({ repository, directory, discard: false, dryRun: false, ...options });

test('landing fast-forwards and keeps staged, unstaged and untracked edits', async () => {
  const run = await startRun(isolatedRepo({ staged: '', unstaged: '' }));
  const tip = await run.deliver(leaseOf('a'), { 'naïve file.txt': 'new\n' });
  run.repo.write({ staged: '1', unstaged: '2', untracked: '3' });
  run.repo.git('add', 'staged');
  const status = run.repo.git('status', '--short');

  expect(String(await diffOf(run.repository, run.base, run.branch.name))).toMatch(
    /naïve file.*\+new/s,
  );
  expect(await landRun(run)).toMatchObject({
    kind: 'landed',
    commit: tip,
    into: 'main',
    merged: false,
  });
  expect(run.repo.read('naïve file.txt')).toBe('new\n');
  expect(run.repo.git('status', '--short')).toBe(status);
  expect(await landRun(run)).toEqual({ kind: 'nothing' });
});

test.each(['edited', 'untracked', 'ignored'])(
  'landing refuses to overwrite an %s file',
  async (path) => {
    const run = await startRun(isolatedRepo({ edited: '', '.gitignore': 'ignored' }));
    await run.deliver(leaseOf('a'), { '.gitignore': '', [path]: 'theirs' });
    run.repo.git('config', 'merge.autoStash', 'true');
    run.repo.write({ [path]: 'mine' });
    const before = fingerprint(run.repo);

    await expect(landRun(run)).rejects.toThrow(`unsaved changes to ${path}`);
    expect(fingerprint(run.repo)).toEqual(before);
  },
);

test("when the user's branch has moved, the merged commit must pass the check", async () => {
  const run = await startRun();
  await run.deliver(leaseOf('a'), { 'a.txt': 'a' });
  run.repo.commit({ 'mine.txt': 'mine' });
  const before = fingerprint(run.repo);

  expect(await landRun(run, verdict(false))).toMatchObject({ kind: 'red' });
  expect(fingerprint(run.repo)).toEqual(before);

  const recheck = verdict(true);
  expect(await landRun(run, recheck)).toMatchObject({ kind: 'landed', merged: true });
  expect(recheck).toHaveBeenCalledWith(run.repo.git('rev-parse', 'HEAD'));
  expect(filesAt(run.repo, 'HEAD')).toEqual(['README.md', 'a.txt', 'mine.txt']);
});

test('landing leaves no conflict behind, and brings no commits but those of the run', async () => {
  const repo = isolatedRepo();
  repo.git('switch', '--create', 'feature');
  repo.commit({ 'feature.txt': '' });
  const run = await startRun(repo);
  await run.deliver(leaseOf('a'), { 'README.md': 'theirs' });
  repo.commit({ 'README.md': 'mine' });

  await expect(landRun(run)).rejects.toThrow(/conflicts .* README.md/);
  expect(repo.git('status', '--short')).toBe('');

  repo.git('switch', 'main');
  await expect(landRun(run)).rejects.toThrow(/main lacks/);
});

test('lands on a branch with no commits', async () => {
  const run = await startRun(isolatedRepo(null));
  const tip = await run.deliver(leaseOf('a'), { 'a.txt': 'a' });
  run.repo.write({ 'staged.txt': 'mine' });
  run.repo.git('add', 'staged.txt');

  await landRun(run);

  expect(run.repo.git('rev-parse', 'main')).toBe(tip);
  expect(run.repo.git('status', '--short')).toBe('A  staged.txt');
});

test('guarantee 13: clean stops at files that the runtime did not put there', async () => {
  const repo = isolatedRepo({
    '.gitignore': '.env\ndeps/\n*.log\n',
    '.worktreeinclude': '.env',
    a: '',
  });
  repo.write({ '.env': 'A=1' });
  const run = await startRun(repo);
  const setup = offline('mkdir deps; touch deps/lib');
  const work = [{}, { a: 'edited' }, { 'new.txt': '' }, { 'notes.log': '' }, { 'deps/mine': '' }];
  for (const [index, files] of work.entries()) {
    writeFiles(run.rootOf(await run.open(leaseOf(`t${index}`, index + 1), run.base, setup)), files);
  }
  await run.workspace.check(run.base, ['touch litter'], setup, never);
  await run.tool({ tip: run.base }, 'glob', { pattern: '*' });
  await run.workspace.close();

  const planned = await cleanRun(run, { dryRun: true });
  expect(planned.removed.map((path) => basename(path))).toEqual(['gate', 'slot-1', 'tip']);
  expect(planned.kept.map(({ files }) => files)).toEqual(work.slice(1).map(Object.keys));

  expect(await cleanRun(run)).toEqual(planned);
  expect(planned.removed.filter((path) => existsIn(path, '.'))).toEqual([]);
  expect(readIn(planned.kept[0].path, 'a')).toBe('edited');

  expect((await cleanRun(run, { discard: true })).removed).toHaveLength(4);
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(repo.git('rev-parse', run.branch.name)).toBe(run.base);
});

test('after a restart, clean keeps commits that no ref has, and saved work stays', async () => {
  const first = await startRun();
  const committed = await first.open(leaseOf('committed'));
  await first.bash(
    committed,
    'touch x; git add x; git -c user.name=a -c user.email=a@example.com commit -m x',
  );
  await first.submit(leaseOf('saved', 2), { 'saved.txt': '' });
  await first.workspace.close();

  const run = await startRun(first.repo);
  await run.open(committed);
  const { savedRef } = await run.workspace.closeLease(leaseOf('saved', 2));
  const { removed, kept } = await cleanRun(run);

  expect(kept).toMatchObject([{ path: run.rootOf(committed), files: ['x'] }]);
  expect(removed).toEqual([run.rootOf({ slot: 2 })]);
  expect(filesAt(run.repo, savedRef)).toContain('saved.txt');
});

test('guarantee 13: files of a worktree that git has lost are set aside, never deleted', async () => {
  const run = await startRun();
  await run.bash(await run.open(leaseOf('a')), 'echo draft > a.txt');
  rmSync(join(run.repo.root, '.git/worktrees'), { recursive: true });
  await run.open(leaseOf('b'));

  const { kept } = await cleanRun(run);

  expect(kept.map(({ path }) => readIn(path, 'a.txt'))).toEqual(['draft\n']);
});

test('a run moves between shallow clones, and its open lease goes on there', async () => {
  const repo = isolatedRepo();
  repo.commit({ 'second.txt': '' });
  const [here, there] = ['here', 'there'].map((name) => join(repo.scratch, name));
  for (const clone of [here, there]) repo.git('clone', '--depth=1', `file://${repo.root}`, clone);
  const file = join(repo.scratch, 'run.bundle');

  const first = await startRun(repo, { cwd: here });
  const tip = await first.deliver(leaseOf('a'), { 'a.txt': 'a' });
  const lease = await first.open(leaseOf('b'), tip);
  await first.bash(lease, 'touch b.txt');
  await first.workspace.snapshotLease(lease);
  await bundleRun(first.repository, RUN, file, first.base);

  for (const _repeat of [1, 2]) await unbundleRun(await findRepository(there), RUN, file);
  const { workspace } = await startRun(repo, {
    cwd: there,
    directory: join(repo.scratch, 'moved'),
  });
  await workspace.restoreLease(lease, tip, null);

  expect(repo.git('-C', there, 'rev-parse', first.branch.name)).toBe(tip);
  expect(await workspace.commitLease(lease, 'b')).toMatchObject({ files: ['b.txt'] });

  const stranger = await findRepository(isolatedRepo({ other: '' }).root);
  await expect(unbundleRun(stranger, RUN, file)).rejects.toThrow(`git fetch origin ${first.base}`);
});

test('a run that has made no commit yet, in a repository with none, moves too', async () => {
  const { repo, repository, base, branch } = await startRun(isolatedRepo(null));
  const other = isolatedRepo(null);
  const file = join(repo.scratch, 'run.bundle');

  await bundleRun(repository, RUN, file, base);
  await unbundleRun(await findRepository(other.root), RUN, file);

  expect(other.git('rev-parse', branch.name)).toBe(base);
});
