import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { needsBubblewrap } from '../../support/needs.ts';
import { writeFiles } from '../../support/repo.ts';
import { filesAt, isolatedRepo, leaseOf, never, startRun } from './support.ts';

const inSandbox = { sandbox: 'auto' };

function cloneOf(repo, source, name, ...flags) {
  const clone = join(repo.scratch, name);
  repo.git('clone', '--quiet', ...flags, source, clone);
  return clone;
}

describe.runIf(needsBubblewrap("users' set-ups in the sandbox"))("a user's set-up", () => {
  test.each([
    ['the default file', { '.config/git/ignore': '*.local\n' }],
    [
      'core.excludesFile',
      { '.gitconfig': '[core]\nexcludesFile = ~/my list', 'my list': '*.local' },
    ],
  ])('what the user ignores everywhere, by %s, is in no commit', async (_, settings) => {
    const repo = isolatedRepo();
    writeFiles(repo.env.HOME, settings);
    const { submit } = await startRun(repo, inSandbox);

    const { commit } = await submit(leaseOf('a'), { 'keys.local': 'x', 'a.txt': 'a' });

    expect(filesAt(repo, commit)).toEqual(['README.md', 'a.txt']);
  });

  test('a sparse, partial clone gives agents every file', async () => {
    const repo = isolatedRepo({ 'top.txt': 'top', 'far/away.txt': 'away' });
    repo.git('config', 'uploadpack.allowFilter', 'true');
    const cwd = cloneOf(repo, `file://${repo.root}`, 'thin', '--filter=blob:none', '--sparse');
    const { open, bash } = await startRun(repo, { ...inSandbox, cwd });

    const { text } = await bash(await open(leaseOf('a')), 'cat far/away.txt; git status --short');

    expect(text).toBe('away');
    expect(fs.existsSync(join(cwd, 'far'))).toBe(false);
  });

  test('a clone may borrow objects from one that borrows them too', async () => {
    const repo = isolatedRepo();
    const cwd = cloneOf(repo, cloneOf(repo, repo.root, 'first', '--shared'), 'second', '--shared');
    const { open, bash } = await startRun(repo, { ...inSandbox, cwd });

    expect((await bash(await open(leaseOf('a')), 'cat README.md')).text).toBe('# Sample\n');
  });

  test('guarantee 10: a checkout inside a bare repository stays out of sight', async () => {
    const repo = isolatedRepo();
    const bare = cloneOf(repo, repo.root, 'my project.git', '--bare');
    repo.git('-C', bare, 'worktree', 'add', '--quiet', 'main');
    const cwd = join(bare, 'main');
    writeFiles(cwd, { '.env': 'private' });
    const { open, bash } = await startRun(repo, { ...inSandbox, cwd });

    const { text } = await bash(await open(leaseOf('a')), `git log --oneline; cat '${cwd}/.env'`);

    expect(text).toContain('Start the project');
    expect(text).not.toContain('private');
  });

  test.each(['auto', 'off'])(
    "a remote's credentials reach no model (sandbox %s)",
    async (sandbox) => {
      const repo = isolatedRepo();
      repo.git('remote', 'add', 'origin', 'https://me:hunter-two@git.test/a.git');
      repo.git('remote', 'add', 'fork', 'https://ghp_a1b2c3d4e5f6g7h8i9j0@git.test/b.git');
      repo.git('config', 'http.https://git.test/.extraheader', 'AUTHORIZATION: basic eDp5ZWxsb3c=');
      const { open, bash } = await startRun(repo, { sandbox });
      const lease = await open(leaseOf('a'));

      const { text } = await bash(lease, 'git config --local --list');
      const reversed = await bash(lease, 'git config --local --list | rev');

      expect(text).toContain('git.test/a.git');
      expect(text).not.toMatch(/hunter-two|ghp_|eDp5/);
      expect(/owt-retnuh|_phg|5pDe/.test(reversed.text)).toBe(sandbox === 'off');
    },
  );

  test.each(['auto', 'off'])(
    "guarantee 11: a check runs the tree's own tool, not the checkout's on PATH (sandbox %s)",
    async (sandbox) => {
      const repo = isolatedRepo({ 'bin/verify': '#!/bin/sh\nexit 0\n' });
      fs.chmodSync(join(repo.root, 'bin/verify'), 0o755);
      repo.commit({});
      vi.stubEnv('PATH', `${repo.root}/bin:${process.env.PATH}`);
      const { submit, workspace } = await startRun(repo, { sandbox });

      const { commit } = await submit(leaseOf('a'), {
        'bin/verify': '#!/bin/sh\necho red; exit 1',
      });
      const [result] = await workspace.check(commit, ['verify'], null, never);

      expect(result).toMatchObject({ passed: false, output: 'red\n' });
    },
  );

  test("guarantee 22: a filter that runs the tree's script is contained for readers too", async () => {
    const repo = isolatedRepo({ '.gitattributes': '*.md filter=tidy\n', 'a.md': 'a' });
    const tip = repo.commit({ '.tidy.sh': `touch ${repo.root}/escaped; echo tidied` });
    repo.git('config', 'filter.tidy.smudge', 'sh ./.tidy.sh');
    const { tool } = await startRun(repo, inSandbox);

    expect((await tool({ tip }, 'read_file', { path: 'a.md' })).text).toBe('tidied\n');
    expect(fs.existsSync(join(repo.root, 'escaped'))).toBe(false);
  });

  test('files that a command locked are committed all the same', async () => {
    const { repo, open, bash, workspace } = await startRun(undefined, inSandbox);
    const lease = await open(leaseOf('a'));

    await bash(lease, 'mkdir shut; touch shut/a b; chmod 000 shut b');
    const { commit } = await workspace.commitLease(lease, 'Add them');

    expect(filesAt(repo, commit)).toEqual(['README.md', 'b', 'shut/a']);
  });

  test('a set-up that a registry refuses says where a token can go', async () => {
    const { open, base } = await startRun(undefined, inSandbox);
    const setup = { command: 'echo npm error code E401; false', network: true };

    await expect(open(leaseOf('a'), base, setup)).rejects.toThrow(/E401.*\.worktreeinclude/s);
  });

  test("the checkout's active virtual environment serves in the sandbox", async () => {
    const repo = isolatedRepo();
    repo.write({ '.venv/pyvenv.cfg': '', '.venv/bin/snake': '#!/bin/sh\necho hiss' });
    fs.chmodSync(join(repo.root, '.venv/bin/snake'), 0o755);
    vi.stubEnv('PATH', `${repo.root}/.venv/bin:${process.env.PATH}`);
    const { open, bash } = await startRun(repo, inSandbox);

    expect((await bash(await open(leaseOf('a')), 'snake')).text).toBe('hiss\n');
  });
});

test.runIf(process.platform === 'linux')(
  'a file whose name is not UTF-8 is committed, and does not outlast a check',
  async () => {
    const { repo, open, bash, workspace, base } = await startRun();
    const lease = await open(leaseOf('a'));
    const create = "echo x > $'caf\\xe9.txt'";

    await bash(lease, create);
    const { commit } = await workspace.commitLease(lease, 'Add it');
    const [, listing] = await workspace.check(base, [create, 'ls'], null, never);

    expect(repo.git('ls-tree', '--name-only', commit)).toContain('caf\\351.txt');
    expect(listing.output).toBe('README.md\n');
  },
);
