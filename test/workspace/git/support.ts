import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { Branch } from '../../../src/workspace/git/branch.ts';
import { findRepository, pinBase } from '../../../src/workspace/git/repository.ts';
import { createLocalWorkspace } from '../../../src/workspace/local-workspace.ts';
import { createRepo, writeFiles } from '../../support/repo.ts';

export const never = new AbortController().signal;
export const RUN = 'r1';

export const leaseOf = (task, slot = 1, attempt = 1) => ({ slot, task, attempt });
export const offline = (command) => ({ command, network: false });

/** A scratch repository, with this process's git settings replaced by its own. */
export function isolatedRepo(files?) {
  const repo = createRepo(files);
  for (const name of Object.keys(process.env)) {
    if (/^(GIT_|XDG_CONFIG_HOME)/.test(name)) vi.stubEnv(name, undefined);
  }
  for (const [name, value] of Object.entries(repo.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return repo;
}

/** A run on `repo`: its branch and a workspace. */
export async function startRun(repo = isolatedRepo(), options = {}) {
  const repository = await findRepository(options.cwd ?? repo.root);
  const base = options.base ?? (await pinBase(repository));
  const branch = new Branch(repository, RUN);
  await branch.create(base);

  const directory = options.directory ?? join(repo.scratch, 'run');
  const defaults = { repository, run: RUN, directory, sandbox: 'off', maxHeavy: 4 };
  const workspace = createLocalWorkspace({ ...defaults, copyIncludes: true, ...options });
  onTestFinished(() => workspace.close());

  const rootOf = (lease) => join(directory, 'worktrees', `slot-${lease.slot}`);
  const tool = (place, name, input) => workspace.runTool('call', place, { name, input }, never);
  const bash = (lease, command) => tool({ lease }, 'bash', { command });

  async function open(lease, tip = base, setup = null) {
    await workspace.openLease(lease, tip, setup, never);
    return lease;
  }

  /** Opens a lease, writes the files and commits them. */
  async function submit(lease, files, tip = base) {
    await open(lease, tip);
    writeFiles(rootOf(lease), files);
    const { kind, commit } = await workspace.commitLease(lease, lease.task);
    expect(kind).toBe('committed');
    return { task: lease.task, commit, message: `Do ${lease.task}` };
  }

  /** Takes a task all the way to the branch, and returns the new tip. */
  async function deliver(lease, files, tip = base) {
    const { candidate } = await branch.merge(tip, [await submit(lease, files, tip)]);
    await branch.land(tip, candidate);
    await workspace.closeLease(lease);
    return candidate;
  }

  const helpers = { rootOf, tool, bash, open, submit, deliver };
  return { repo, repository, base, branch, directory, workspace, ...helpers };
}

/** The bytes of the user's files, index, HEAD, stash and config. */
export function fingerprint(repo) {
  const isUsers = (path) =>
    !path.startsWith('.git/') ||
    /^\.git\/(index|HEAD|config|refs\/(stash|heads\/main))$/.test(path);

  return Object.fromEntries(
    fs
      .readdirSync(repo.root, { recursive: true })
      .filter((path) => isUsers(path) && fs.lstatSync(join(repo.root, path)).isFile())
      .map((path) => [
        path,
        createHash('sha1')
          .update(fs.readFileSync(join(repo.root, path)))
          .digest('hex'),
      ]),
  );
}

export const filesAt = (repo, commit) =>
  repo.git('ls-tree', '-r', '-z', '--name-only', commit).split('\0').filter(Boolean);

export const readIn = (root, path) => fs.readFileSync(join(root, path), 'utf8');
export const existsIn = (root, path) => fs.existsSync(join(root, path));
