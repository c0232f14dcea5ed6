// `npm run test:cluster -- --mode cost` prints the figures of docs/reference/cluster.md.
import { appendFileSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openDatabase } from '../../src/cluster/adapters/postgres.ts';
import { postgresJournal } from '../../src/cluster/journal/postgres-journal.ts';
import { fileJournal } from '../../src/store/file-journal.ts';
import { own, record } from '../store/journal-contract.ts';
import { tempDir } from '../support/repo.ts';
import { localOwner, sampleRepo, stageWorkspace } from '../workspace/contract.ts';
import { leaseOf } from '../workspace/git/support.ts';
import { network } from './support/hosts.ts';
import { ownersWith } from './support/owners.ts';
import { usePostgres, useTemporal } from './support/servers.ts';

const SAMPLES = 21;
const TEAM = 8;

const postgres = usePostgres();
const temporal = useTemporal();
const loadBefore = loadavg()[0];
const figures = {};

async function medianMs(action) {
  const times = [];
  for (let sample = 1; sample <= SAMPLES; sample++) {
    const start = performance.now();
    await action(sample);
    times.push(performance.now() - start);
  }
  return Number(times.sort((a, b) => a - b)[SAMPLES >> 1].toPrecision(3));
}

const succeeds = async (call) => expect((await call).isError).toBe(false);

async function pool(repo, oldRefs = 0) {
  const { host, shared, remote } = network(repo, temporal.env);
  await Promise.all([host().work(), host().work()]);

  const head = repo.git('rev-parse', 'HEAD');
  const lines = Array.from({ length: oldRefs }, (_, n) => `${head} refs/partitur/old/${1e6 + n}\n`);
  appendFileSync(join(remote, 'packed-refs'), lines.join(''));
  return ownersWith(shared);
}

test.each([
  ['one machine', () => localOwner],
  ['saving to a remote', (repo) => ownersWith(network(repo).shared)],
  ['pool', pool],
  ['pool, 20,000 refs on the remote', (repo) => pool(repo, 20_000)],
])('%s', async (name, prepare) => {
  const repo = sampleRepo();
  const { nextOwner } = await stageWorkspace(repo, await prepare(repo));
  const { open, read, write, bash } = await nextOwner({ sandbox: 'auto' });

  const slots = Array.from({ length: TEAM }, (_, index) => leaseOf(`task-${index}`, index + 1));
  const leases = await Promise.all(slots.map((lease) => open(lease)));
  const [lease] = leases;

  const writeAll = (n) => Promise.all(leases.map((each) => succeeds(write(each, 'b', `${n}`))));
  figures[name] = {
    read_file: await medianMs(() => succeeds(read(lease, 'a.txt'))),
    'bash, no change': await medianMs(() => succeeds(bash(lease, 'true'))),
    write_file: await medianMs((n) => succeeds(write(lease, 'a.txt', `${n}`))),
    [`${TEAM} writes at once`]: await medianMs(writeAll),
  };
});

test.each([
  ['file journal', () => fileJournal(tempDir(), (value) => value)],
  ['PostgreSQL', () => postgresJournal(openDatabase(postgres.url), 'cost', (value) => value)],
])('%s', async (name, create) => {
  const journal = await own(create());
  let seq = 0;
  const append = () => journal.append(record(++seq, 'x'.repeat(2_000)));

  figures[name] = {
    append: await medianMs(append),
    '100 appends at once': await medianMs(() => Promise.all(Array.from({ length: 100 }, append))),
  };
});

afterAll(() => {
  console.log(
    `Median ms on ${cpus().length} cores (${cpus()[0].model}), load ${loadBefore} before`,
  );
  console.log(figures);
});
