import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { clean } from '../../../src/workspace/clean.ts';
import { findRepository } from '../../../src/workspace/git/repository.ts';
import { submodulesAt } from '../../../src/workspace/git/submodules.ts';
import { needsBubblewrap } from '../../support/needs.ts';
import { createRepo } from '../../support/repo.ts';
import { existsIn, isolatedRepo, leaseOf, never, offline, readIn, startRun } from './support.ts';

function addSubmodule(repo, source, path) {
  const local = ['-c', 'protocol.file.allow=always'];
  repo.git(...local, 'submodule', 'add', '--quiet', source.root, path);
  repo.git(...local, 'submodule', 'update', '--quiet', '--init', '--recursive');
  repo.commit({});
}

/** A submodule with one inside it, and one that the user has not checked out. No remote is left. */
function repoWithSubmodules() {
  const [icons, theme, spare] = ['icon', 'blue', 'spare'].map((text) =>
    createRepo({ 'a.txt': text }),
  );
  addSubmodule(theme, icons, 'icons');
  const repo = isolatedRepo();
  addSubmodule(repo, theme, 'docs/thème');
  addSubmodule(repo, spare, 'spare');
  repo.git('submodule', 'deinit', '--quiet', 'spare');

  for (const { root } of [icons, theme, spare]) rmSync(root, { recursive: true });
  return repo;
}

const modes = needsBubblewrap('submodules in the sandbox') ? ['off', 'auto'] : ['off'];

describe.each(modes)('with sandbox %s', (sandbox) => {
  test("submodules come from the user's copies, for tools, commands and checks", async () => {
    const { workspace, base, tool } = await startRun(repoWithSubmodules(), { sandbox });
    const atTip = async (name, input) => (await tool({ tip: base }, name, input)).text;
    const setup = offline('git submodule update --init docs/thème && touch docs/thème/built');
    const show =
      'cat docs/thème/a.txt docs/thème/icons/a.txt; ls docs/thème/built spare; touch docs/thème/litter';

    expect(await atTip('glob', { pattern: '**/a.txt' })).toBe(
      'docs/thème/a.txt\ndocs/thème/icons/a.txt',
    );
    expect(await atTip('grep', { pattern: 'blue|^icon' })).toBe(
      'docs/thème/a.txt:1:blue\ndocs/thème/icons/a.txt:1:icon',
    );
    expect(await atTip('grep', { pattern: '.', path: 'docs/thème/icons' })).toBe(
      'docs/thème/icons/a.txt:1:icon',
    );
    expect(await workspace.check(base, [show, 'ls docs/thème'], setup, never)).toMatchObject([
      { output: 'blueicondocs/thème/built\n\nspare:\n' },
      { output: 'a.txt\nbuilt\nicons\n' },
    ]);
  });

  test('a change inside a submodule is refused with the reason, and is never half committed', async () => {
    const { repo, workspace, base, open, tool, bash, rootOf } = await startRun(
      repoWithSubmodules(),
      { sandbox },
    );
    const lease = await open(leaseOf('a'));
    const commit = 'git -c user.name=a -c user.email=a@a commit -qam x';

    const written = await tool({ lease }, 'write_file', { path: 'spare/x', content: '' });
    expect(written).toMatchObject({
      isError: true,
      text: expect.stringContaining('another repository'),
    });

    await bash(lease, `touch mine spare/x; cd docs/thème; echo red > a.txt; ${commit}; touch new`);
    expect(await workspace.commitLease(lease, 'a')).toEqual({
      kind: 'in_submodule',
      files: ['docs/thème/a.txt', 'docs/thème/new', 'spare/x'],
    });

    await workspace.syncLease(lease, base, null, never);
    expect(readIn(rootOf(lease), 'docs/thème/a.txt')).toBe('blue');
    expect(await workspace.commitLease(lease, 'a')).toMatchObject({
      kind: 'committed',
      files: ['mine'],
    });
    expect(repo.git('status', '--short')).toBe('');
  });
});

test('clean removes a worktree with submodules, and none of the copies that it borrowed from', async () => {
  const repo = repoWithSubmodules();
  const { workspace, repository, directory, open, bash } = await startRun(repo);
  await bash(await open(leaseOf('a')), 'git status');
  await workspace.close();

  expect((await clean({ repository, directory, discard: false, dryRun: false })).kept).toEqual([]);
  expect(existsIn(directory, 'links')).toBe(false);
  expect(repo.git('-C', join(repo.root, 'docs/thème'), 'show', 'HEAD:a.txt')).toBe('blue');
});

test("a commit that the user's copy lacks is named, with the command that fetches it", async () => {
  const repo = repoWithSubmodules();
  repo.git('update-index', '--cacheinfo', `160000,${'1'.repeat(40)},docs/thème`);
  repo.git('commit', '--quiet', '--message', 'Move it');
  const repository = await findRepository(repo.root);

  await expect(submodulesAt(repository, repository.head)).rejects.toThrow(
    /docs\/thème lacks.*git submodule update/,
  );
});
