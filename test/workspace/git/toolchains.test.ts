import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { BlockedError } from '../../../machines/shared/errors.ts';
import { writeProgram } from '../../start/support.ts';
import { needsBubblewrap } from '../../support/needs.ts';
import { writeFiles } from '../../support/repo.ts';
import {
  existsIn,
  fingerprint,
  isolatedRepo,
  leaseOf,
  never,
  offline,
  readIn,
  startRun,
} from './support.ts';

const hasSandbox = needsBubblewrap('toolchains in the sandbox');
const inSandbox = { sandbox: 'auto' };

test.each(hasSandbox ? ['off', 'auto'] : ['off'])(
  "guarantee 22: a set-up that writes hooks and settings succeeds, and changes none of the user's (sandbox %s)",
  async (sandbox) => {
    const repo = isolatedRepo();
    repo.git('tag', 'v1');
    const before = fingerprint(repo);
    const { workspace, base, directory } = await startRun(repo, { sandbox });
    const setup = offline(`set -e; git config core.hooksPath .husky; git tag v2
      echo x > .git/hooks/pre-commit; echo x > "$(git rev-parse --git-common-dir)/hooks/pre-push"`);

    const [result] = await workspace.check(base, ['git describe --tags --dirty'], setup, never);

    expect(result).toMatchObject({ passed: true, output: 'v1\n' });
    expect(fingerprint(repo)).toEqual(before);
    expect([existsIn(repo.root, '.git/hooks'), repo.git('tag')]).toEqual([false, 'v1']);
    expect(readIn(directory, 'worktrees/gate/.git')).toMatch(/^gitdir: /);
  },
);

test.each([
  ['while commands had their git folder', () => {}],
  ['between the two steps of the swap', (root) => fs.renameSync(join(root, '.git'), `${root}.git`)],
])('a worktree is kept through a crash %s', async (_, crash) => {
  const repo = isolatedRepo();
  const { open, bash, rootOf, base } = await startRun(repo);
  const lease = await open(leaseOf('a'));
  await bash(lease, 'touch work');
  crash(rootOf(lease));

  const { workspace } = await startRun(repo);

  expect(await workspace.restoreLease(lease, base, null)).toEqual({ rebuilt: false });
  expect(await workspace.commitLease(lease, 'a')).toMatchObject({ files: ['work'] });
});

test.each([
  "fatal: sha1 file '.git/index.lock' write error. Out of diskspace",
  'error: unable to write file a.txt',
])('git saying %j blocks the run and keeps the work', async (message) => {
  const repo = isolatedRepo();
  const { workspace, open, bash } = await startRun(repo);
  const lease = await open(leaseOf('a'));
  await bash(lease, 'touch work');

  const { PATH } = process.env;
  writeProgram(repo.scratch, 'full/git', `echo "${message}" >&2; exit 128`);
  vi.stubEnv('PATH', `${repo.scratch}/full:${PATH}`);
  const error = await workspace.commitLease(lease, 'a').catch((error) => error);
  vi.stubEnv('PATH', PATH);

  expect(error).toBeInstanceOf(BlockedError);
  expect(error.message).toMatch(/^Git cannot write.*partitur resume/);
  expect(await workspace.commitLease(lease, 'a')).toMatchObject({ files: ['work'] });
});

describe.runIf(hasSandbox)('in the sandbox', () => {
  test("the home folder keeps what set-up put there, and nothing of a check's or an agent's", async () => {
    const { workspace, base, open, bash } = await startRun(isolatedRepo(), inSandbox);
    const setup = offline('mkdir -p ~/.anytool; echo fetched > ~/.anytool/jar');
    await bash(await open(leaseOf('a'), base, setup), 'echo forged > ~/.anytool/jar');

    const commands = ['touch ~/litter ~/.anytool/litter', 'cat ~/.anytool/*; ls ~/litter'];
    const [, second] = await workspace.check(base, commands, setup, never);

    expect(second.output).toMatch(/^fetched\n.*No such file/);
  });

  test('guarantee 10: a link that a command leaves in its home folder leads no later mount astray', async () => {
    const repo = isolatedRepo();
    writeProgram(repo.env.HOME, '.tools/deep/programs/hello', 'echo hello');
    vi.stubEnv('PATH', `${repo.env.HOME}/.tools/deep/programs:${process.env.PATH}`);
    const { open, bash, directory } = await startRun(repo, inSandbox);
    const lease = await open(leaseOf('a'));
    const outside = join(repo.scratch, 'outside');
    fs.mkdirSync(outside);

    expect((await bash(lease, 'mv ~/.tools ~/moved')).isError).toBe(true);
    const tools = join(directory, 'private/slot-1/home/.tools');
    fs.rmSync(tools, { recursive: true });
    fs.symlinkSync(`/oldroot${outside}`, tools);

    expect((await bash(lease, 'hello')).text).toBe('hello\n');
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  test.each(['repo/.venv', 'home/envs/app'])(
    "an environment in %s runs the worktree's code, and set-up installs into a copy",
    async (place) => {
      const repo = isolatedRepo({ 'code.txt': 'base', '.gitignore': '.venv' });
      const environment = join(repo.scratch, place);
      writeFiles(environment, { 'pyvenv.cfg': '' });
      writeProgram(environment, 'bin/editable', `cat ${repo.root}/code.txt`);
      vi.stubEnv('PATH', `${environment}/bin:${process.env.PATH}`);
      const { workspace, submit } = await startRun(repo, inSandbox);
      const { commit } = await submit(leaseOf('a'), { 'code.txt': 'changed' });
      const installs = offline('echo installed > "$VIRTUAL_ENV/bin/package"');

      const [lent] = await workspace.check(commit, ['editable'], null, never);
      const [own] = await workspace.check(
        commit,
        ['editable; cat "$VIRTUAL_ENV/bin/package"'],
        installs,
        never,
      );

      expect([lent.output, own.output]).toEqual(['changed', 'changedinstalled\n']);
      expect(existsIn(environment, 'bin/package')).toBe(false);
    },
  );

  test("pnpm's folder on PATH lends its programs and leaves room for a store", async () => {
    const repo = isolatedRepo();
    const folder = join(repo.env.HOME, '.local/share/pnpm');
    writeProgram(folder, 'pnpm', `mkdir -p ${folder}/store/v10 && ls ${folder}/store`);
    writeFiles(folder, { 'store/private': '' });
    vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
    const { open, bash } = await startRun(repo, inSandbox);

    expect((await bash(await open(leaseOf('a')), 'pnpm')).text).toBe('v10\n');
  });

  test("version managers' shims find the user's versions", async () => {
    const repo = isolatedRepo();
    const { HOME } = repo.env;
    writeFiles(HOME, {
      '.tool-versions': 'nodejs 20.1.0\n',
      '.config/mise/config.toml': '[tools]\ngo = "1.22"\n[env]\nANY = "private"',
    });
    writeProgram(HOME, '.asdf/shims/one', 'cat ~/.tool-versions; echo');
    writeProgram(HOME, '.local/share/mise/shims/two', 'cat ~/.config/mise/config.toml');
    vi.stubEnv('PATH', `${HOME}/.asdf/shims:${HOME}/.local/share/mise/shims:${process.env.PATH}`);
    const { open, bash } = await startRun(repo, inSandbox);

    const { text } = await bash(await open(leaseOf('a')), 'one; two');

    expect(text).toBe('nodejs 20.1.0\n[tools]\ngo = "1.22"\n');
  });
});
