import { randomUUID } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BlockedError } from '../../machines/shared/errors.ts';
import { Branch } from '../../src/workspace/git/branch.ts';
import { findRepository } from '../../src/workspace/git/repository.ts';
import { createLocalWorkspace } from '../../src/workspace/local-workspace.ts';
import { NO_GRANTS } from '../../src/workspace/workspace.ts';
import { isolatedRepo, leaseOf, never, offline } from './git/support.ts';

const FILES = { 'a.txt': 'one\n', '.gitignore': 'built\n.env\n', '.worktreeinclude': '.env\n' };
export const SECRET_FILE = { '.env': 'API_TOKEN=hunter2hunter2\n' };
const SLOWLY = { timeout: 30_000 };

export function localOwner(options) {
  const branch = new Branch(options.repository, options.run);
  return { workspace: createLocalWorkspace(options), branch };
}

export function sampleRepo() {
  const repo = isolatedRepo(FILES);
  repo.write(SECRET_FILE);
  return repo;
}

/**
 * A run in a scratch repository, seen through the port alone. `own` takes the options of a
 * workspace, and gives the `{ workspace, branch }` of the next owner.
 */
export async function stageWorkspace(repo, own) {
  const repository = await findRepository(repo.root);
  const run = randomUUID().slice(0, 8);
  const options = { repository, run, sandbox: 'off', maxHeavy: 4, copyIncludes: true };
  const base = repository.head;

  async function nextOwner(changes = {}) {
    const { workspace, branch } = await own({
      ...options,
      directory: `${repo.scratch}/run`,
      ...changes,
    });
    onTestFinished(() => workspace.close());
    await branch.create(base);

    const tool = (place, name, input, signal = never) =>
      workspace.runTool(randomUUID(), place, { name, input }, signal);
    const bash = (lease, command, signal?) => tool({ lease }, 'bash', { command }, signal);
    const write = (lease, path, content) => tool({ lease }, 'write_file', { path, content });
    const read = (lease, path) => tool({ lease }, 'read_file', { path });

    async function open(lease, tip = base, setup = null) {
      await workspace.openLease(lease, tip, setup, never);
      return lease;
    }

    /** Starts a command that runs until it is stopped, and waits until it has begun. */
    async function hang(lease, signal?) {
      const ended = bash(lease, 'echo $$ > pid; sleep 600', signal);
      await expect.poll(async () => (await read(lease, 'pid')).isError, SLOWLY).toBe(false);

      const pid = Number((await read(lease, 'pid')).text.match(/\d+/g).at(-1));
      return { ended, isRunning: () => isAlive(pid) };
    }

    return { workspace, branch, tool, bash, write, read, open, hang };
  }

  return { repo, run, base, nextOwner };
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** What every `Workspace` must do. `prepare(repo)` gives the `own` of `stageWorkspace`. */
export function workspaceContract(name, prepare) {
  async function staged() {
    const repo = sampleRepo();
    const stage = await stageWorkspace(repo, await prepare(repo));
    return { ...stage, ...(await stage.nextOwner()) };
  }

  describe(`${name} keeps the workspace contract`, () => {
    test('path rules bind file tools and hand-ins, and a hook runs in the worktree', async () => {
      const repo = sampleRepo();
      const stage = await stageWorkspace(repo, await prepare(repo));
      const grants = () => ({ ...NO_GRANTS, deny: ['Read(a.txt)'] });
      const { workspace, open, tool, bash, read } = await stage.nextOwner({ grants });
      const lease = await open(leaseOf('a'));
      const hook = { command: 'cat a.txt >&2; exit 2', timeoutMs: 30_000, input: {} };

      expect((await read(lease, 'a.txt')).text).toContain('Read(a.txt) forbids');
      expect(JSON.parse((await tool({ lease }, 'hook', hook)).text)).toMatchObject({
        code: 2,
        stderr: 'one\n',
      });

      await bash(lease, 'echo two > a.txt');
      expect(await workspace.commitLease(lease, 'Do a')).toEqual({
        kind: 'denied',
        files: ['a.txt'],
      });
    });

    test('a lease is set up, worked in and committed, and no other lease sees its files', async () => {
      const { repo, base, workspace, open, bash, write, read } = await staged();
      const [lease, other] = await Promise.all([
        open(leaseOf('a'), base, offline('echo ready > built')),
        open(leaseOf('b', 2)),
      ]);

      await write(lease, 'new.txt', 'naïve 🎼\n');
      await bash(lease, 'cat built >> a.txt');

      expect((await bash(lease, 'git diff --name-only')).text).toContain('a.txt');
      expect((await read(other, 'new.txt')).isError).toBe(true);

      const { commit, ...rest } = await workspace.commitLease(lease, 'Do a');
      expect(rest).toEqual({ kind: 'committed', files: ['a.txt', 'new.txt'] });
      expect(repo.git('show', `${commit}:a.txt`, `${commit}:new.txt`)).toBe('one\nready\nnaïve 🎼');
    });

    test('the tip can be read and not written, and secrets are masked', async () => {
      const { base: tip, workspace, tool, open, bash } = await staged();

      expect((await tool({ tip }, 'read_file', { path: 'a.txt' })).text).toContain('one');
      expect((await tool({ tip }, 'bash', { command: 'true' })).isError).toBe(true);

      expect((await bash(await open(leaseOf('a')), 'cat .env')).text).toContain('=[masked secret]');
      expect(workspace.mask('hunter2hunter2')).toBe('[masked secret]');
    });

    test('guarantee 11: a conflict comes back with markers, and only settled work commits', async () => {
      const { base, workspace, branch, open, write, read } = await staged();
      const [first, second] = await Promise.all([open(leaseOf('a')), open(leaseOf('b', 2))]);
      await Promise.all([write(first, 'a.txt', 'first\n'), write(second, 'a.txt', 'second\n')]);

      const { commit } = await workspace.commitLease(first, 'Do a');
      const { candidate } = await branch.merge(base, [{ task: 'a', commit, message: 'Do a' }]);
      await branch.land(base, candidate);

      const conflicts = ['a.txt'];
      expect(await workspace.syncLease(second, candidate, null, never)).toEqual({ conflicts });
      expect((await read(second, 'a.txt')).text).toContain('<<<<<<<');
      expect((await workspace.commitLease(second, 'Do b')).kind).toBe('unresolved');

      await write(second, 'a.txt', 'both\n');
      expect((await workspace.commitLease(second, 'Do b')).kind).toBe('committed');
    });

    test('checks run on the commit given, and say whether they could run', async () => {
      const { repo, workspace } = await staged();
      const commit = repo.commit({ 'a.txt': 'two\n' });

      const commands = ['grep two a.txt', 'grep one a.txt', 'no-such-program'];
      expect(await workspace.check(commit, commands, null, never)).toMatchObject([
        { passed: true, output: 'two\n' },
        { passed: false, cannotRun: false },
        { passed: false, cannotRun: true },
      ]);
    });

    test('a set-up that fails needs a person, and says why', async () => {
      const { base, open } = await staged();

      const opening = open(leaseOf('a'), base, offline('echo no compiler; exit 9'));

      await expect(opening).rejects.toThrow(BlockedError);
      await expect(opening).rejects.toThrow(/exit code 9\. .*--no-setup.*\nno compiler/);
    });

    test('an interrupted command ends, and the lease goes on', async () => {
      const { open, hang, bash } = await staged();
      const lease = await open(leaseOf('a'));
      const interrupt = new AbortController();
      const { ended, isRunning } = await hang(lease, interrupt.signal);

      interrupt.abort();

      expect((await ended).isError).toBe(true);
      await expect.poll(isRunning, SLOWLY).toBe(false);
      expect((await bash(lease, 'true')).isError).toBe(false);
    });

    test('guarantee 9: closing a lease ends its commands, saves its work and shuts it out', async () => {
      const { repo, workspace, tool, open, write, hang } = await staged();
      const lease = await open(leaseOf('a'));
      await write(lease, 'draft.txt', 'half done\n');
      const { isRunning } = await hang(lease);

      const { savedRef } = await workspace.closeLease(lease);

      expect(isRunning()).toBe(false);
      expect(repo.git('show', `${savedRef}:draft.txt`)).toBe('half done');
      expect((await write(lease, 'late.txt', 'too late\n')).isError).toBe(true);
      expect(await workspace.closeLease(lease)).toEqual({ savedRef });

      const next = await open(leaseOf('a', 2, 2));
      const shown = await tool({ lease: next }, 'git_read', {
        command: 'show',
        revision: savedRef,
      });
      expect(shown.text).toContain('half done');
    });

    test('a lease has saved work only once it has changed something', async () => {
      const { repo, workspace, open, write } = await staged();
      const lease = await open(leaseOf('a'));
      expect(await workspace.snapshotLease(lease)).toEqual({ savedRef: null });

      await write(lease, 'draft.txt', 'half done\n');
      const { savedRef } = await workspace.snapshotLease(lease);

      expect(repo.git('show', `${savedRef}:draft.txt`)).toBe('half done');
      expect(await workspace.closeLease(leaseOf('never-opened', 2))).toEqual({ savedRef: null });
    });

    test('guarantee 19: no process outlives its owner, and the next finds the lease as it was', async () => {
      const { base, workspace, open, bash, hang, nextOwner } = await staged();
      const lease = await open(leaseOf('a'));
      await bash(lease, 'echo ignored by git > built');
      const { isRunning } = await hang(lease);

      await workspace.close();
      await expect.poll(isRunning, SLOWLY).toBe(false);

      const next = await nextOwner();
      expect(await next.workspace.restoreLease(lease, base, null)).toEqual({ rebuilt: false });
      await next.open(lease);
      expect((await next.read(lease, 'built')).text).toContain('ignored by git');
    });
  });
}
