import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findRepository } from '../../src/workspace/git/repository.ts';
import { sampleRepo, stageWorkspace } from '../workspace/contract.ts';
import { leaseOf } from '../workspace/git/support.ts';
import { network, sharedRef } from './support/hosts.ts';
import { ownersWith } from './support/owners.ts';

/** Owners that run their own commands, on two hosts that share only a git remote. */
async function twoHosts() {
  const repo = sampleRepo();
  const hosts = network(repo);
  const stage = await stageWorkspace(repo, ownersWith(hosts.shared));

  const { cwd, env, git } = hosts.host();
  const elsewhere = { repository: await findRepository(cwd), directory: env.PARTITUR_HOME };
  return { ...stage, hosts, elsewhere, gitElsewhere: git };
}

async function candidateOf({ workspace, branch, open, write }, base) {
  const lease = await open(leaseOf('a'));
  await write(lease, 'a.txt', 'changed\n');

  const { commit } = await workspace.commitLease(lease, 'Do a');
  return (await branch.merge(base, [{ task: 'a', commit, message: 'Do a' }])).candidate;
}

test('guarantee 20: only the latest owner moves the branch, to a commit that the last one made', async () => {
  const { repo, run, base, hosts, elsewhere, gitElsewhere, nextOwner } = await twoHosts();
  const old = await nextOwner();
  const { name } = old.branch;
  const candidate = await candidateOf(old, base);
  const successor = await nextOwner(elsewhere);

  await expect(old.branch.land(base, candidate)).rejects.toThrow('taken over');
  expect([hosts.git('rev-parse', sharedRef(run)), repo.git('rev-parse', name)]).toEqual([
    base,
    base,
  ]);

  await successor.branch.land(base, candidate);
  await successor.branch.land(base, candidate);
  expect(hosts.git('rev-parse', sharedRef(run))).toBe(candidate);
  expect(gitElsewhere('rev-parse', name)).toBe(candidate);
});

test('guarantee 20: a push that was under way when its owner was replaced moves nothing', async () => {
  const { run, base, hosts, elsewhere, nextOwner } = await twoHosts();
  const old = await nextOwner();
  const candidate = await candidateOf(old, base);

  const [arrived, released] = [join(hosts.remote, 'arrived'), join(hosts.remote, 'released')];
  const stallOnce = `mkdir ${arrived} 2>/dev/null || exit 0\nwhile [ -d ${arrived} -a ! -e ${released} ]; do sleep 0.05; done`;
  mkdirSync(join(hosts.remote, 'hooks'), { recursive: true });
  writeFileSync(join(hosts.remote, 'hooks/pre-receive'), `#!/bin/sh\n${stallOnce}`, {
    mode: 0o755,
  });

  const landing = old.branch.land(base, candidate);
  await expect.poll(() => existsSync(arrived)).toBe(true);
  await nextOwner(elsewhere);
  writeFileSync(released, '');

  await expect(landing).rejects.toThrow('taken over');
  expect(hosts.git('rev-parse', sharedRef(run))).toBe(base);
});

test('an owner that wakes between taking the journal and the branch cannot take the branch', async () => {
  const { elsewhere, nextOwner } = await twoHosts();

  await nextOwner({ ...elsewhere, epoch: 2 });

  await expect(nextOwner({ epoch: 1 })).rejects.toThrow('taken over');
});

test('a branch that somebody moved on the remote is left as it is', async () => {
  const { repo, run, base, hosts, nextOwner } = await twoHosts();
  const owner = await nextOwner();
  const candidate = await candidateOf(owner, base);
  const foreign = repo.commit({ 'other.txt': 'mine\n' });
  repo.git('push', '--quiet', hosts.remote, `${foreign}:${sharedRef(run)}`);

  await expect(owner.branch.land(base, candidate)).rejects.toThrow(
    'moved or deleted on the remote',
  );
  expect(hosts.git('rev-parse', sharedRef(run))).toBe(foreign);
});

test('guarantee 9: a lease that has moved cannot be saved from its old host, nor go back in time there', async () => {
  const { repo, base, elsewhere, nextOwner } = await twoHosts();
  const old = await nextOwner();
  const lease = await old.open(leaseOf('a'));
  await old.write(lease, 'a.txt', 'first\n');

  const away = await nextOwner(elsewhere);
  expect(await away.workspace.restoreLease(lease, base, null)).toEqual({ rebuilt: true });
  expect((await away.bash(lease, 'echo second >> a.txt')).isError).toBe(false);

  await old.write(lease, 'a.txt', 'stale\n');
  await expect(old.workspace.commitLease(lease, 'Do a')).rejects.toThrow('taken over');
  await old.workspace.close();

  const back = await nextOwner();
  expect(await back.workspace.restoreLease(lease, base, null)).toEqual({ rebuilt: true });
  const { commit } = await back.workspace.commitLease(lease, 'Do a');
  expect(repo.git('show', `${commit}:a.txt`)).toBe('first\nsecond');
});
