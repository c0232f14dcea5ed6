import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { needsBubblewrap } from '../support/needs.ts';
import { tempDir } from '../support/repo.ts';
import { sampleRepo, stageWorkspace } from '../workspace/contract.ts';
import { leaseOf, never } from '../workspace/git/support.ts';
import { network } from './support/hosts.ts';
import { createLedger } from './support/ledger.ts';
import { ownersWith } from './support/owners.ts';
import { makeCertificate, useTemporal } from './support/servers.ts';

const temporal = useTemporal();

/** An owner whose pool has one worker so far. */
async function pooled({ settings = temporal.env, workerEnv = {}, ...options } = {}) {
  const repo = sampleRepo();
  const hosts = network(repo, settings);
  const stage = await stageWorkspace(repo, ownersWith(hosts.shared));

  const machine = hosts.host(workerEnv);
  const worker = await machine.work();
  return { ...stage, ...(await stage.nextOwner(options)), hosts, machine, worker };
}

test('a call that its dead worker never took runs on another, and the agent is told once', async () => {
  const { hosts, worker, open, write, bash } = await pooled();
  const lease = await open(leaseOf('a'));
  await write(lease, 'a.txt', 'saved\n');

  worker.child.kill('SIGKILL');
  await hosts.host().work();

  expect(await bash(lease, 'cat a.txt')).toEqual({
    text: expect.stringMatching(/rebuilt on another as it was[\s\S]*\nsaved/),
    isError: false,
  });
  expect((await bash(lease, 'cat a.txt')).text).not.toContain('rebuilt');
});

test('a worker that was frozen and replaced stops its command, and saves nothing more', async () => {
  const { repo, hosts, worker, workspace, open, write, bash } = await pooled();
  const ledger = createLedger();
  const lease = await open(leaseOf('a'));
  const cut = bash(lease, ledger.hold('frozen'));
  const { isRunning } = await ledger.started('frozen');

  worker.child.kill('SIGSTOP');
  await hosts.host().work();
  expect((await cut).text).toContain('outcome is unknown');
  await write(lease, 'new.txt', 'after\n');

  worker.child.kill('SIGCONT');
  await expect.poll(isRunning).toBe(false);
  worker.child.kill('SIGTERM');
  expect(await worker.ended).toMatchObject({ code: 0 });

  const { savedRef } = await workspace.closeLease(lease);
  expect(repo.git('diff', '--name-only', 'HEAD', savedRef)).toBe('new.txt');
  expect(ledger.entries()).toHaveLength(1);
});

test('guarantee 16: a stopping worker saves its work, and the lease closes with no worker left', async () => {
  const { repo, worker, workspace, open, hang } = await pooled();
  const lease = await open(leaseOf('a'));
  const { ended, isRunning } = await hang(lease);

  worker.child.kill('SIGTERM');

  expect(await worker.ended).toMatchObject({ code: 0, stderr: '' });
  expect([(await ended).isError, isRunning()]).toEqual([true, false]);
  const { savedRef } = await workspace.closeLease(lease);
  expect(repo.git('diff', '--name-only', 'HEAD', savedRef)).toBe('pid');
});

test('work that a lost worker could not save is never committed without it', async () => {
  const { hosts, worker, workspace, open, write } = await pooled();
  const lease = await open(leaseOf('a'));

  renameSync(hosts.remote, `${hosts.remote}.away`);
  expect((await write(lease, 'a.txt', 'unsaved\n')).isError).toBe(false);
  renameSync(`${hosts.remote}.away`, hosts.remote);
  worker.child.kill('SIGKILL');
  await hosts.host().work();

  expect(await workspace.commitLease(lease, 'Do a')).toMatchObject({ kind: 'lost' });
});

test('guarantee 19: a new owner ends what the last left running, and shuts it out', async () => {
  const { base, open, hang, bash, nextOwner } = await pooled();
  const lease = await open(leaseOf('a'));
  const { isRunning } = await hang(lease);

  const next = await nextOwner();
  expect(await next.workspace.restoreLease(lease, base, null)).toEqual({ rebuilt: false });

  expect(isRunning()).toBe(false);
  await expect(bash(lease, 'touch late')).rejects.toThrow('taken over');
  expect((await next.read(lease, 'late')).isError).toBe(true);
});

test('a command that is asked for twice under one id runs once', async () => {
  const { workspace, open } = await pooled();
  const lease = await open(leaseOf('a'));
  const [id, call] = [randomUUID(), { name: 'bash', input: { command: 'echo x >> n; cat n' } }];

  const first = await workspace.runTool(id, { lease }, call, never);

  expect(await workspace.runTool(id, { lease }, call, never)).toEqual(first);
});

test.runIf(needsBubblewrap('the sandbox on a worker'))(
  "a worker's commands run in the sandbox, with none of its settings",
  async () => {
    const { machine, open, bash } = await pooled({ sandbox: 'auto' });
    const lease = await open(leaseOf('a'));

    writeFileSync(join(machine.cwd, 'private.txt'), '');

    const { text } = await bash(lease, `env; test -e ${machine.cwd}/private.txt || echo contained`);

    expect(text).toContain('contained');
    expect(text).not.toMatch(/TEMPORAL|PARTITUR_REMOTE/);
  },
);

test('a worker with no sandbox refuses a run that counts on one', async () => {
  const programs = tempDir();
  writeFileSync(`${programs}/bwrap`, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  const workerEnv = { PATH: `${programs}:${process.env.PATH}` };

  const { open } = await pooled({ sandbox: 'auto', workerEnv });

  await expect(open(leaseOf('a'))).rejects.toThrow('No sandbox works on the worker');
});

test("owners and workers reach Temporal over TLS, with Temporal's own variables", async () => {
  const { cert, key } = makeCertificate(tempDir());
  const secure = { cert: readFileSync(cert), key: readFileSync(key), ALPNProtocols: ['h2'] };
  const front = createServer(secure, (client) =>
    pipeline(client, connect(temporal.port, '127.0.0.1'), client, () => {}),
  ).listen(0, '127.0.0.1');
  await once(front, 'listening');
  onTestFinished(() => void front.close());

  const settings = {
    TEMPORAL_ADDRESS: `127.0.0.1:${front.address().port}`,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
    TEMPORAL_TLS_SERVER_NAME: 'localhost',
  };
  const { open, bash } = await pooled({ settings });

  expect((await bash(await open(leaseOf('a')), 'cat a.txt')).text).toContain('one');
});
