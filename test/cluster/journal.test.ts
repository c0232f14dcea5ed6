import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { UsageError } from '../../machines/shared/errors.ts';
import { openDatabase } from '../../src/cluster/adapters/postgres.ts';
import { postgresJournal } from '../../src/cluster/journal/postgres-journal.ts';
import { fill, journalContract, own, readAll, record, records } from '../store/journal-contract.ts';
import { usePostgres } from './support/servers.ts';

const postgres = usePostgres();

function journalOf({ run = randomUUID(), url = postgres.url, ...patience } = {}) {
  const limits = { silenceMs: 10_000, outageMs: 60_000, ...patience };
  return postgresJournal(openDatabase(url), run, (value) => value, limits);
}

/** A way to the server that can be made to hold back what either side says. */
async function faultyLink() {
  const link = { url: '', onAnswer: undefined, sockets: new Set() };

  const relay = createServer((client) => {
    const server = connect(postgres.port, '127.0.0.1');
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      link.sockets.add(from);
      from.on('error', () => {}).on('close', () => to.destroy());
    }
    client.on('data', (bytes) => server.write(bytes));
    server.on('data', (bytes) => (link.onAnswer ? link.onAnswer(client) : client.write(bytes)));
  }).listen(0, '127.0.0.1');

  await once(relay, 'listening');
  onTestFinished(() => void relay.close());
  link.url = postgres.url.replace(`:${postgres.port}/`, `:${relay.address().port}/`);
  return link;
}

journalContract('the PostgreSQL journal', () => journalOf());

test('a long journal comes back whole, and runs do not mix', async () => {
  const [long, short] = [journalOf(), journalOf()];

  await Promise.all([fill(long, records(1_200)), fill(short, records(1))]);

  expect(await readAll(long)).toEqual(records(1_200));
  expect(await readAll(short)).toEqual(records(1));
});

test('guarantee 20: an owner that falls silent loses the run, and can write nothing after', async () => {
  const [run, link] = [randomUUID(), await faultyLink()];
  const silent = await own(journalOf({ run, url: link.url, silenceMs: 1_000 }));
  await silent.append(record(1));
  const store = journalOf({ run });

  for (const socket of link.sockets) socket.pause();
  await expect.poll(() => store.owner()).toBeUndefined();
  const successor = await own(store);
  for (const socket of link.sockets) socket.resume();

  await expect(silent.append(record(2, 'stale'))).rejects.toThrow('taken over');
  await successor.append(record(2));
  expect(await readAll(store)).toEqual(records(2));
});

test('guarantee 20: the epoch alone shuts out an owner whose connection still works', async () => {
  const run = randomUUID();
  const journal = await own(journalOf({ run }));

  await openDatabase(postgres.url).query('update partitur_runs set epoch = 9 where id = $1', [run]);

  await expect(journal.append(record(1))).rejects.toThrow('taken over');
  expect(await readAll(journal)).toEqual([]);
});

test('an append whose answer is lost is stored once', async () => {
  const link = await faultyLink();
  const journal = await own(journalOf({ url: link.url, silenceMs: 3_600_000 }));

  link.onAnswer = (client) => {
    link.onAnswer = undefined;
    client.destroy();
  };
  await journal.append(record(1));
  await journal.append(record(2));

  expect(link.onAnswer).toBeUndefined();
  expect(await readAll(journal)).toEqual(records(2));
});

test('an owner and a follower go on through a crash of the server', async () => {
  const store = journalOf();
  const journal = await own(store);
  const stop = new AbortController();
  const seen = [];
  const following = (async () => {
    for await (const batch of store.follow(stop.signal)) seen.push(...batch);
  })();
  await journal.append(record(1));

  await postgres.stop();
  const waiting = journal.append(record(2));
  await postgres.start();
  await waiting;

  await expect.poll(() => seen).toEqual(records(2));
  await expect(store.acquire()).rejects.toThrow('owned by');
  stop.abort();
  await following;
});

test('an outage that lasts fails the append, and the next owner finds all before it', async () => {
  const store = journalOf({ outageMs: 300 });
  const journal = await own(store);
  await journal.append(record(1));

  await postgres.stop();
  await expect(journal.append(record(2))).rejects.toThrow('PostgreSQL cannot be reached');
  await journal.close();
  await postgres.start();

  await fill(store, [record(2)]);
  expect(await readAll(store)).toEqual(records(2));
});

test('guarantee 20: a missing record is reported, never skipped', async () => {
  const run = randomUUID();
  await fill(journalOf({ run }), records(3));

  const remove = 'delete from partitur_records where run = $1 and seq = $2';
  await openDatabase(postgres.url).query(remove, [run, 3]);
  await expect(readAll(journalOf({ run }))).rejects.toThrow('record 3 is missing');

  await openDatabase(postgres.url).query(remove, [run, 1]);
  await expect(readAll(journalOf({ run }))).rejects.toThrow('record 1 is missing');
});

test('a server whose certificate nobody vouches for is refused', async () => {
  const url = postgres.url.replace(/&sslrootcert=.*/, '');

  await expect(journalOf({ url }).acquire()).rejects.toThrow(UsageError);
  await expect(journalOf({ url }).owner()).rejects.toThrow(/self.signed certificate/);
});
