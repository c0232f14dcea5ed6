import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BlockedError } from '../../../machines/shared/errors.ts';
import { existsIn, filesAt, isolatedRepo, leaseOf, readIn, startRun } from './support.ts';

test('stacks one commit a task, and none for a task that changed nothing', async () => {
  const { repo, branch, base, submit } = await startRun();
  const submissions = [
    await submit(leaseOf('a'), { 'a.txt': 'a' }),
    await submit(leaseOf('idle'), {}),
    await submit(leaseOf('b'), { 'b.txt': 'b' }),
  ];

  const { candidate, merged } = await branch.merge(base, submissions);
  repo.git('gc', '--quiet', '--prune=now');

  expect(merged).toEqual(['a', 'idle', 'b']);
  expect(repo.git('log', '--format=%s', `${base}..${candidate}`)).toBe('Do b\nDo a');
  expect(filesAt(repo, candidate)).toEqual(['README.md', 'a.txt', 'b.txt']);
  expect(repo.git('rev-parse', branch.name)).toBe(base);
});

test('blames a conflict on its author only when it is with the tip itself', async () => {
  const { branch, base, submit } = await startRun();
  const a = await submit(leaseOf('a'), { 'README.md': 'a\n' });
  const b = await submit(leaseOf('b'), { 'README.md': 'b\n' });

  const first = await branch.merge(base, [a, b]);
  expect(first).toMatchObject({ merged: ['a'], conflicts: [] });

  expect(await branch.merge(first.candidate, [b])).toEqual({
    candidate: first.candidate,
    merged: [],
    conflicts: [{ task: 'b', files: ['README.md'] }],
  });
});

test('guarantee 19: creating and landing can be repeated, past locks left by a crash', async () => {
  const { repo, branch, base, submit } = await startRun();
  const { candidate } = await branch.merge(base, [await submit(leaseOf('a'), { 'a.txt': 'a' })]);
  repo.write({ '.git/refs/heads/partitur/r1.lock': '' });

  await branch.land(base, candidate);
  await branch.land(base, candidate);
  await branch.create(base);

  expect(repo.git('rev-parse', branch.name)).toBe(candidate);
});

test('will not move a branch that is checked out, or that someone else moved', async () => {
  const { repo, branch, base, submit } = await startRun();
  const { candidate } = await branch.merge(base, [await submit(leaseOf('a'), { 'a.txt': 'a' })]);

  repo.git('switch', branch.name);
  await expect(branch.land(base, candidate)).rejects.toThrow(/checked out in .*switch --detach/);

  const theirs = repo.commit({ 'mine.txt': 'x' });
  repo.git('switch', 'main');
  await expect(branch.land(base, candidate)).rejects.toThrow(BlockedError);
  expect(repo.git('rev-parse', branch.name)).toBe(theirs);
});

test('signing, hooks, fsmonitor, autocrlf and a missing identity get in the way of nothing', async () => {
  const repo = isolatedRepo({ 'a.txt': 'one\n' });
  const trap = `#!/bin/sh\ntouch ${repo.scratch}/ran\nexit 1\n`;
  for (const hook of ['reference-transaction', 'post-checkout', 'post-index-change']) {
    repo.write({ [`.git/hooks/${hook}`]: trap });
    chmodSync(join(repo.root, '.git/hooks', hook), 0o755);
  }
  const program = join(repo.root, '.git/hooks/post-checkout');
  const settings = { 'commit.gpgSign': 'true', 'gpg.program': program, 'core.autocrlf': 'true' };
  for (const setting of Object.entries({ ...settings, 'core.fsmonitor': program })) {
    repo.git('config', ...setting);
  }
  const { deliver, rootOf } = await startRun(repo);

  const tip = await deliver(leaseOf('a'), { 'b.txt': 'two\r\nthree\n' });

  expect(existsIn(repo.scratch, 'ran')).toBe(false);
  expect(readIn(rootOf(leaseOf('a')), 'a.txt')).toBe('one\n');
  expect(repo.git('cat-file', 'blob', `${tip}:b.txt`)).toBe('two\r\nthree');
  expect(repo.git('log', '-1', '--format=%an', tip)).toBe('Partitur');
});

test("commits carry the user's identity when there is one", async () => {
  const repo = isolatedRepo();
  repo.git('config', '--global', 'user.name', 'Configured');
  repo.git('config', '--global', 'user.email', 'configured@example.com');
  const { deliver } = await startRun(repo);

  const tip = await deliver(leaseOf('a'), { 'a.txt': 'a' });

  expect(repo.git('log', '-1', '--format=%an %ce', tip)).toBe('Configured configured@example.com');
});
