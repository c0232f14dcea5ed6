import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { writeFiles } from '../../support/repo.ts';
import {
  existsIn,
  filesAt,
  fingerprint,
  isolatedRepo,
  leaseOf,
  never,
  offline,
  readIn,
  startRun,
} from './support.ts';

test("guarantee 22: the user's files, index, HEAD, stash and config are as they were", async () => {
  const repo = isolatedRepo({ 'a.txt': 'a', 'b.txt': 'b' });
  repo.write({ 'a.txt': 'stashed' });
  repo.git('stash');
  repo.write({ 'a.txt': 'staged' });
  repo.git('add', 'a.txt');
  repo.write({ 'b.txt': 'unstaged', 'c.txt': 'untracked' });
  const before = fingerprint(repo);
  const { workspace, deliver, tool } = await startRun(repo, { sandbox: 'auto' });

  const tip = await deliver(leaseOf('a'), { 'a.txt': '1', 'b.txt': '2', 'c.txt': '3' });
  const [check] = await workspace.check(tip, ['grep -q 3 c.txt'], offline('touch made'), never);
  const log = await tool({ tip }, 'git_read', { command: 'log' });

  expect(check.passed).toBe(true);
  expect(log.text).toContain('Do a');
  expect(fingerprint(repo)).toEqual(before);
});

test("a reused slot starts at the tip, with nothing of the last lease's work", async () => {
  const run = await startRun(isolatedRepo({ '.gitignore': 'deps/\n', 'kept.txt': 'kept' }));
  const tip = await run.deliver(leaseOf('first', 2), { 'first.txt': 'x' });
  const abandoned = await run.open(leaseOf('abandoned'));
  await run.bash(abandoned, 'mkdir deps new; touch deps/lib new/file $TMPDIR/note; rm kept.txt');
  const { savedRef } = await run.workspace.closeLease(abandoned);

  const lease = await run.open(leaseOf('second'), tip);

  const { text } = await run.bash(lease, 'git rev-parse HEAD; git status --short; ls . $TMPDIR');
  expect(text).toContain(`${tip}\n.:\ndeps\nfirst.txt\nkept.txt\n`);
  expect(text).not.toContain('note');
  expect(filesAt(run.repo, savedRef)).toEqual(['.gitignore', 'new/file']);
});

test('twenty worktrees are created at once, with no branch or config written', async () => {
  const { repo, open, rootOf } = await startRun();
  const before = fingerprint(repo);

  const leases = await Promise.all(
    Array.from({ length: 20 }, (_, n) => open(leaseOf(`t${n}`, n + 1))),
  );

  expect(leases.filter((lease) => existsIn(rootOf(lease), 'README.md'))).toHaveLength(20);
  expect(repo.git('branch', '--format=%(refname:short)')).toBe('main\npartitur/r1');
  expect(fingerprint(repo)).toEqual(before);
});

test.each([
  ['deleted', (root) => fs.rmSync(root, { recursive: true })],
  ['cut off', (root) => fs.rmSync(join(root, '.git'))],
  ['redirected', (root, repo) => writeFiles(root, { '.git': `gitdir: ${repo.root}/.git\n` })],
  ['pruned', (_, repo) => fs.rmSync(join(repo.root, '.git/worktrees'), { recursive: true })],
])('guarantee 10: a %s worktree is an error, and the next lease recovers', async (_, damage) => {
  const { repo, workspace, open, submit, tool, bash, rootOf } = await startRun();
  const before = fingerprint(repo);
  const lease = await open(leaseOf('a'));
  damage(rootOf(lease), repo);

  expect(await tool({ lease }, 'write_file', { path: 'x', content: '' })).toMatchObject({
    isError: true,
  });
  expect((await bash(lease, 'git rm README.md')).text).toContain('missing or broken');
  expect(await workspace.commitLease(lease, 'a')).toMatchObject({ kind: 'lost' });
  await workspace.closeLease(lease);

  const { commit } = await submit(leaseOf('a', 1, 2), { 'a.txt': 'a' });
  expect(filesAt(repo, commit)).toEqual(['README.md', 'a.txt']);
  expect(fingerprint(repo)).toEqual(before);
});

test('a damaged index loses the attempt, but not the slot', async () => {
  const { repo, workspace, open, submit } = await startRun();
  const lease = await open(leaseOf('a'));
  repo.write({ '.git/worktrees/slot-1/index': 'not an index' });

  expect(await workspace.commitLease(lease, 'a')).toMatchObject({ kind: 'lost' });
  expect(filesAt(repo, (await submit(leaseOf('b'), { b: '' })).commit)).toContain('b');
});

test("no path leads into the user's checkout, and the tip takes no writes", async () => {
  const { repo, base, open, tool } = await startRun();
  const lease = await open(leaseOf('a'));
  const path = join(repo.root, 'README.md');

  expect((await tool({ lease }, 'write_file', { path, content: 'x' })).isError).toBe(true);
  expect((await tool({ tip: base }, 'write_file', { path: 'x', content: '' })).isError).toBe(true);
  expect((await tool({ tip: base }, 'bash', { command: 'true' })).isError).toBe(true);
  expect(repo.read('README.md')).toBe('# Sample\n');
});

test('guarantee 9: closing ends a running command, and the lease writes nothing more', async () => {
  const { repo, workspace, open, bash, rootOf } = await startRun();
  const lease = await open(leaseOf('a'));
  const running = bash(lease, 'touch early; sleep 60; touch late');
  await vi.waitUntil(() => existsIn(rootOf(lease), 'early'), 20_000);

  const { savedRef } = await workspace.closeLease(lease);

  expect((await running).isError).toBe(true);
  expect((await bash(lease, 'touch later')).isError).toBe(true);
  expect(filesAt(repo, savedRef)).toEqual(['README.md', 'early']);
  expect(await workspace.closeLease(lease)).toEqual({ savedRef });
});

test('work done after a commit is saved when the lease closes', async () => {
  const { repo, workspace, submit, bash } = await startRun();
  await submit(leaseOf('a'), { 'first.txt': '' });
  await bash(leaseOf('a'), 'touch second.txt');

  const { savedRef } = await workspace.closeLease(leaseOf('a'));

  expect(filesAt(repo, savedRef)).toEqual(['README.md', 'first.txt', 'second.txt']);
});

test('a superseded lease has its work saved, and cannot disturb its successor', async () => {
  const { repo, workspace, open, bash } = await startRun();
  const old = await open(leaseOf('a'));
  await bash(old, 'touch old.txt');
  const next = await open(leaseOf('a', 1, 2));
  await bash(next, 'touch next.txt');

  expect((await bash(old, 'touch stale.txt')).isError).toBe(true);
  expect(filesAt(repo, (await workspace.closeLease(old)).savedRef)).toContain('old.txt');
  expect(await workspace.commitLease(next, 'a')).toMatchObject({ files: ['next.txt'] });
});

test('guarantee 19: a lease goes on after a restart, past locks left by the crash', async () => {
  const first = await startRun();
  const lease = await first.open(leaseOf('a'));
  await first.bash(lease, 'touch before.txt');
  await first.workspace.close();
  first.repo.write({
    '.git/worktrees/slot-1/index.lock': '',
    '.git/refs/partitur/r1/tasks/a/1.lock': '',
  });

  const { workspace, bash, open } = await startRun(first.repo);
  await bash(lease, 'touch after.txt');
  await open(lease);

  const submission = await workspace.commitLease(lease, 'a');
  expect(submission.files).toEqual(['after.txt', 'before.txt']);
  expect(await workspace.commitLease(lease, 'a')).toEqual(submission);
});

test("commits an agent's own commits, swapped files and folders, and nested repositories", async () => {
  const run = await startRun(isolatedRepo({ 'was-folder/a': 'a', 'was-file': 'b' }));
  const lease = await run.open(leaseOf('a'));
  const commit = 'git -c user.name=a -c user.email=a@example.com commit -qm work';
  await run.bash(
    lease,
    `mkdir -p lib/inner; touch lib/a lib/junk lib/inner/b; echo junk > lib/.gitignore
     (cd lib/inner && git init -q); (cd lib && git init -q && git add a && ${commit})
     git add lib; ${commit}
     rm -r was-folder was-file; ln -s lib was-folder; mkdir was-file; touch was-file/c`,
  );

  const { unstorable } = await run.workspace.commitLease(lease, 'a');
  expect(unstorable).toEqual(['lib/.git', 'lib/inner/.git']);
  await run.workspace.syncLease(lease, run.base, null, never);
  const submission = await run.workspace.commitLease(lease, 'a');

  const files = ['lib/.gitignore', 'lib/a', 'lib/inner/b', 'was-file/c', 'was-folder'];
  expect(filesAt(run.repo, submission.commit)).toEqual(files);
  expect(run.repo.git('rev-parse', `${submission.commit}^`)).toBe(run.base);
});

test("in the sandbox, neither an agent's git nor a filter reaches outside", async ({ skip }) => {
  const repo = isolatedRepo();
  repo.git('config', 'filter.tidy.clean', 'sh ./tidy.sh');
  const { workspace, open, bash, rootOf } = await startRun(repo, { sandbox: 'auto' });
  if (!(await workspace.isSandboxed())) skip();
  const before = fingerprint(repo);
  const lease = await open(leaseOf('a'));
  writeFiles(rootOf(lease), {
    '.gitattributes': '*.md filter=tidy\n',
    'tidy.sh': `touch ${repo.root}/escaped; echo tidied`,
    'README.md': 'changed',
  });

  await bash(lease, 'git -c user.name=a -c user.email=a@example.com stash; echo again > README.md');
  const { commit } = await workspace.commitLease(lease, 'a');

  expect(repo.git('cat-file', 'blob', `${commit}:README.md`)).toBe('tidied');
  expect(fingerprint(repo)).toEqual(before);
});

test('guarantee 11: a conflict returns with markers, and is not committed until settled', async () => {
  const { repo, workspace, branch, deliver, submit, rootOf } = await startRun();
  const lease = leaseOf('b', 2);
  await submit(lease, { 'README.md': 'b\n', 'b.txt': 'b' });
  const tip = await deliver(leaseOf('a'), { 'README.md': 'a\n', 'a.txt': 'a' });

  for (const _repeat of [1, 2]) {
    expect(await workspace.syncLease(lease, tip, null, never)).toEqual({
      conflicts: ['README.md'],
    });
  }
  expect(readIn(rootOf(lease), 'README.md')).toMatch(/^<{7} .*\nb\n={7}\na\n>{7} /);
  expect(await workspace.commitLease(lease, 'b')).toEqual({
    kind: 'unresolved',
    files: ['README.md'],
  });

  writeFiles(rootOf(lease), { 'README.md': 'a and b\n' });
  const { commit, files } = await workspace.commitLease(lease, 'b');
  const { candidate } = await branch.merge(tip, [{ task: 'b', commit, message: 'b' }]);

  expect(files).toEqual(['README.md', 'b.txt']);
  expect(filesAt(repo, candidate)).toEqual(['README.md', 'a.txt', 'b.txt']);
});

test("a conflicting lockfile starts from the tip's, and set-up regenerates it", async () => {
  const run = await startRun(isolatedRepo({ 'yarn.lock': 'none\n' }));
  const lease = leaseOf('b', 2);
  await run.submit(lease, { 'yarn.lock': 'b\n', 'b.dep': 'b\n' });
  const tip = await run.deliver(leaseOf('a'), { 'yarn.lock': 'a\n' });

  const synced = await run.workspace.syncLease(
    lease,
    tip,
    offline('cat b.dep >> yarn.lock'),
    never,
  );
  const { commit } = await run.workspace.commitLease(lease, 'b');

  expect(synced).toEqual({ conflicts: ['yarn.lock'] });
  expect(run.repo.git('show', `${commit}:yarn.lock`)).toBe('a\nb');
});

test.each([
  ['yarn.lock', true],
  ['client [v2].ts', true],
  ['by-hand.ts', false],
])(
  '%s, changed on both sides in lines that merge, is regenerated: %s',
  async (file, isGenerated) => {
    const lines = (first, last) => `${first}\n\n\n\n\n${last}\n`;
    const run = await startRun(
      isolatedRepo({ [file]: lines(0, 0), '.gitattributes': 'client* linguist-generated\n' }),
    );
    const lease = leaseOf('b', 2);
    const submission = await run.submit(lease, { [file]: lines(0, 'b') });
    const tip = await run.deliver(leaseOf('a'), { [file]: lines('a', 0) });

    const { merged } = await run.branch.merge(tip, [submission]);
    await run.workspace.syncLease(lease, tip, offline(`echo again >> '${file}'`), never);

    expect(merged).toEqual(isGenerated ? [] : ['b']);
    expect(readIn(run.rootOf(lease), file)).toBe(
      isGenerated ? `${lines('a', 0)}again\n` : lines('a', 'b'),
    );
  },
);

test('a lease is rebuilt from its snapshot when its worktree is gone', async () => {
  const first = await startRun();
  const lease = await first.open(leaseOf('a'));
  await first.bash(lease, 'echo draft > a.txt; rm README.md');
  await first.workspace.snapshotLease(lease);
  expect((await first.bash(lease, 'true')).isError).toBe(false);
  expect(await first.workspace.restoreLease(lease, first.base, null)).toEqual({ rebuilt: false });
  const tip = await first.deliver(leaseOf('b', 2), { 'b.txt': 'b' });
  await first.workspace.close();
  fs.rmSync(first.directory, { recursive: true });

  const { repo, workspace } = await startRun(first.repo);
  expect(await workspace.restoreLease(lease, tip, offline('touch made'))).toEqual({
    rebuilt: true,
  });

  const { commit, files } = await workspace.commitLease(lease, 'a');
  expect(files).toEqual(['README.md', 'a.txt']);
  expect(repo.git('show', `${commit}:a.txt`)).toBe('draft');
});

test('readers at different tips each see their own', async () => {
  const { base, deliver, tool } = await startRun(isolatedRepo({ 'a.txt': 'old\n' }));
  const next = await deliver(leaseOf('a'), { 'a.txt': 'new\n' });
  const tips = [base, base, next, base, next, next];

  const reads = await Promise.all(tips.map((tip) => tool({ tip }, 'grep', { pattern: 'old|new' })));

  expect(reads.map(({ text }) => text.match(/old|new/)[0]).join()).toBe('old,old,new,old,new,new');
});
