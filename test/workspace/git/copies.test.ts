import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { NO_GRANTS } from '../../../src/workspace/workspace.ts';
import { needsBubblewrap } from '../../support/needs.ts';
import { writeFiles } from '../../support/repo.ts';
import { existsIn, isolatedRepo, leaseOf, never, offline, readIn, startRun } from './support.ts';

/** Each install leaves an id of its own, so equal ids mean a copy. */
const NPM = `#!/bin/sh
mkdir -p node_modules app/node_modules
od -An -N8 -tx8 /dev/urandom | tee node_modules/id app/node_modules/id "$HOME/id"
[ ! -f more.sh ] || . ./more.sh
`;

async function project(files = {}, options = {}) {
  const repo = isolatedRepo({ 'package.json': '{}', 'app/index.js': '', ...files });
  const programs = join(repo.scratch, 'programs/bin');
  writeFiles(programs, { npm: NPM });
  fs.chmodSync(join(programs, 'npm'), 0o755);
  vi.stubEnv('PATH', `${programs}:${process.env.PATH}`);

  const base = repo.git('rev-parse', 'HEAD');
  const setup = offline(options.command ?? 'npm ci');
  const start = () => startRun(repo, { sandbox: 'auto', base, ...options });
  const run = await start();

  async function idIn(slot, tip = base, { open, rootOf } = run) {
    return readIn(rootOf(await open(leaseOf(`t${slot}`, slot), tip, setup)), 'node_modules/id');
  }
  const installs = async (...slots) => new Set(await Promise.all(slots.map((n) => idIn(n)))).size;
  return { ...run, setup, start, idIn, installs };
}

describe.runIf(needsBubblewrap('copies of an install'))('in the sandbox', () => {
  test('one install serves all teammates, and what one does to it reaches no other', async () => {
    const { installs, idIn, bash, workspace, repo } = await project({
      'more.sh': 'echo mine=1 >> ~/.npmrc',
    });
    expect(await installs(1, 2)).toBe(1);
    const id = await idIn(1);

    for (const slot of [1, 2])
      await bash(leaseOf(`t${slot}`, slot), `echo x${slot} | tee -a node_modules/id ~/id`);
    expect(await idIn(1)).toBe(`${id}x1\n`);
    expect(await idIn(3, repo.commit({ 'app/new.js': '' }))).toBe(id);

    const third = leaseOf('t3', 3);
    const home = await bash(third, 'cmp ~/id node_modules/id && grep mine ~/.npmrc');
    expect(home.isError).toBe(false);
    expect(await workspace.commitLease(third, 'Nothing')).toMatchObject({ files: [] });
  });

  test('the check gives its install from before it ran, and takes none', async () => {
    const { workspace, base, setup, idIn } = await project();
    const check = async (command, options?) =>
      (await workspace.check(base, [command], setup, never, options))[0].output.trim();

    const first = await check('cat node_modules/id; echo spoilt > node_modules/id');
    expect((await idIn(1)).trim()).toBe(first);
    expect(await check('cat node_modules/id', { fromScratch: true })).toMatch(/^\w{16}$/);
    expect(await check('cat node_modules/id')).not.toBe(first);
  });

  test("an install of an agent's commit is never copied", async () => {
    const { idIn, repo } = await project();
    const tip = repo.commit({ 'app/new.js': '' });
    expect(new Set([await idIn(1, tip), await idIn(2, tip), await idIn(3)]).size).toBe(3);
  });

  test('a build is copied to the same commit alone', async () => {
    const { installs, idIn, repo } = await project({}, { command: 'npm ci && npm run build' });
    expect(await installs(1, 2)).toBe(1);
    expect(await idIn(3, repo.commit({ 'app/new.js': '' }))).not.toBe(await idIn(1));
  });

  test('an install is not copied to a commit with other settings for its tool', async () => {
    const { idIn, repo } = await project();
    expect(await idIn(1)).not.toBe(await idIn(2, repo.commit({ '.npmrc': 'omit=dev\n' })));
  });

  test('a committed link does not lead a copy out of the worktree', async () => {
    const { idIn, repo } = await project();
    const outside = join(repo.scratch, 'outside');
    fs.mkdirSync(outside);
    await idIn(1);

    fs.rmSync(join(repo.root, 'app'), { recursive: true });
    fs.symlinkSync(outside, join(repo.root, 'app'));
    await idIn(2, repo.commit({}));
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  test.each([
    ['reads its slot', { 'more.sh': 'echo $PARTITUR_PORT_FIRST > port' }, {}],
    ['notes the times of its files', { 'more.sh': 'touch node_modules/uv_cache.json' }, {}],
    ['is an unknown command', {}, { command: 'npm ci; true' }],
    [
      'may have made a database',
      { 'package.json': '{"scripts":{"postinstall":"seed"}}' },
      { grants: () => ({ ...NO_GRANTS, allow: ['Domain(db.example)'] }) },
    ],
  ])('a set-up that %s runs in each worktree', async (_, files, options) => {
    expect(await (await project(files, options)).installs(1, 2)).toBe(2);
  });
});

describe('where each worktree has its own path', () => {
  test.each([
    ['names none', '', 1],
    ['has it in a file', 'pwd > node_modules/path', 2],
    ['has it in a link', 'ln -s "$PWD/app" node_modules/app', 2],
  ])('an install that %s', async (_, more, count) => {
    const { installs } = await project({ 'more.sh': more }, { sandbox: 'off' });
    expect(await installs(1, 2)).toBe(count);
  });

  test('what a dead process saved is not trusted, and a copy that fails is made up for', async () => {
    const { idIn, workspace, start, base, directory, rootOf } = await project(
      {},
      { sandbox: 'off' },
    );
    const first = await idIn(1);
    await workspace.close();
    const next = await start();
    expect(await idIn(2, base, next)).not.toBe(first);

    fs.rmSync(join(directory, 'cache'), { recursive: true });
    expect(await idIn(3, base, next)).not.toBe(await idIn(2, base, next));
    expect(existsIn(rootOf({ slot: 3 }), 'app/node_modules/id')).toBe(true);
  });
});
