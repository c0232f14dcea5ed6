import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { UsageError } from '../../machines/shared/errors.ts';
import { fileJournal } from '../../src/store/file-journal.ts';
import { JournalWriter } from '../../src/store/journal-writer.ts';
import { FORMAT_VERSION } from '../../src/store/migrations/index.ts';
import { fill, journalContract, own, readAll, record, records } from './journal-contract.ts';
import { scratch, startProcess } from './support.ts';

journalContract('the file journal', () => fileJournal(scratch(), (value) => value));

async function journalOf(count) {
  const directory = join(scratch(), 'runs', 'one');
  const store = fileJournal(directory, (value) => value);
  await fill(store, records(count));
  return { directory, store, path: join(directory, 'journal.jsonl') };
}

function startWithStore(directory, body, options) {
  const source = `
    import { fileJournal } from './src/store/file-journal.ts';
    const store = fileJournal(${JSON.stringify(directory)}, (value) => value);
    const record = (seq) => ({ seq, text: 'text ' + seq });
    const own = async () => {
      const journal = await store.acquire();
      for await (const batch of journal.read());
      return journal;
    };
    ${body}`;
  return startProcess(source, options);
}

test('every line is JSON, and only the owner can read the files', async () => {
  const { directory, path } = await journalOf(1);

  expect(readFileSync(path, 'utf8').trimEnd().split('\n').map(JSON.parse)).toEqual([
    { format: 'partitur-journal', version: FORMAT_VERSION },
    { crc: expect.stringMatching(/^[0-9a-f]{8}$/), record: record(1) },
  ]);
  const modes = ['..', '.', ...readdirSync(directory)].map(
    (name) => statSync(join(directory, name)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o700, 0o600, 0o600]);
});

test('appends that wait share one write', async () => {
  const write = vi.spyOn(JournalWriter.prototype, 'write');
  onTestFinished(() => write.mockRestore());

  await journalOf(64);

  expect(write).toHaveBeenCalledTimes(1);
});

test('a long journal is read in batches', async () => {
  const { store } = await journalOf(20_000);
  const sizes = [];

  for await (const batch of store.read()) sizes.push(batch.length);

  expect(sizes.length).toBeGreaterThan(1);
  expect(sizes.reduce((sum, size) => sum + size)).toBe(20_000);
});

test('guarantee 20: a journal torn at any byte keeps its whole records, and only the owner cuts it', async () => {
  const { store, path } = await journalOf(2);
  const whole = readFileSync(path, 'utf8');

  for (let length = 0; length < whole.length; length++) {
    const torn = whole.slice(0, length);
    const kept = Math.max(0, torn.split('\n').length - 2);
    writeFileSync(path, torn);

    expect(await readAll(store)).toEqual(records(kept));
    expect(readFileSync(path, 'utf8')).toBe(torn);

    await fill(store, records(2).slice(kept));
    expect(readFileSync(path, 'utf8')).toBe(whole);
  }
});

test('guarantee 20: a changed bit in any record is reported with its line', async () => {
  const { store, path } = await journalOf(2);
  const whole = readFileSync(path);

  for (let index = whole.indexOf('\n') + 1; index < whole.length - 1; index++) {
    const line = whole.toString('utf8', 0, index).split('\n').length;
    writeFileSync(path, whole.with(index, whole[index] ^ 1));

    await expect(readAll(store)).rejects.toThrow(`${path} is damaged at line ${line}`);
  }
});

test.each([
  ['a lost record', (lines) => lines.toSpliced(2, 1), 'line 3: it holds record 3 where 2 belongs'],
  ['a repeated record', (lines) => lines.with(2, lines[1]), 'line 3: it holds record 1'],
  ['a blank line', (lines) => lines.toSpliced(2, 0, ''), 'line 3'],
  ['a lost header', (lines) => lines.slice(1), 'line 1'],
  ['a newer version', (lines) => lines.with(0, lines[0].replace(/\d+/, '99')), 'Upgrade Partitur'],
])('guarantee 20: %s is reported, and the file left untouched', async (_, change, message) => {
  const { store, path } = await journalOf(3);
  const changed = `${change(readFileSync(path, 'utf8').split('\n')).join('\n')}{"crc":"torn`;
  writeFileSync(path, changed);

  const error = await own(store).catch((thrown) => thrown);

  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(message);
  expect(readFileSync(path, 'utf8')).toBe(changed);
});

test('a record of an unknown shape is reported with its line and field', async () => {
  const { directory } = await journalOf(1);
  const store = fileJournal(directory, z.object({ seq: z.int(), text: z.int() }).parse);

  await expect(readAll(store)).rejects.toThrow(/line 2.*at text/s);
});

test('a follower is not misled by a torn record that the next owner replaces', async () => {
  const { store, path } = await journalOf(1);
  appendFileSync(path, '{"crc":"0000');
  const batches = store.follow(new AbortController().signal)[Symbol.asyncIterator]();

  expect((await batches.next()).value).toEqual([record(1)]);
  await fill(store, [record(2)]);

  expect((await batches.next()).value).toEqual([record(2)]);
});

test('a live owner is named, and a killed one leaves its records and frees the lock', async () => {
  const { directory, store } = await journalOf(0);
  const owner = startWithStore(
    directory,
    `const journal = await own();
     for (let seq = 1; ; seq++) {
       await journal.append(record(seq));
       if (seq === 50) console.log('stored');
     }`,
  );
  await owner.nextLine();

  await expect(store.acquire()).rejects.toThrow(`owned by process ${owner.pid}`);
  await owner.kill();

  expect(await store.owner()).toBeUndefined();
  expect((await readAll(await own(store))).slice(0, 50)).toEqual(records(50));
});

test('asking who owns a run never keeps anyone from owning it', async () => {
  const { directory, store } = await journalOf(1);
  const prober = startWithStore(
    directory,
    `await store.owner(); console.log('probing'); for (;;) await store.owner();`,
  );
  await prober.nextLine();

  for (let round = 0; round < 300; round++) {
    await expect(store.acquire().then((journal) => journal.close())).resolves.toBeUndefined();
  }
});

test('a failed write fails all later appends, and the journal reopens with what was acknowledged', async () => {
  const { directory, store } = await journalOf(0);
  const owner = startWithStore(
    directory,
    `const journal = await own();
     await journal.append(record(1));
     const batch = [journal.append(record(2)), journal.append({ seq: 3, text: 'x'.repeat(9000) })];
     const results = await Promise.allSettled(batch);
     results.push(...(await Promise.allSettled([journal.append(record(4))])));
     console.log(JSON.stringify(results.map(({ reason }) => reason?.message)));
     await journal.close();`,
    { shellPrefix: 'ulimit -f 4;' },
  );

  const failure = expect.stringMatching(/Cannot write .*journal\.jsonl.*partitur resume/);
  expect(JSON.parse(await owner.nextLine())).toEqual([failure, failure, failure]);
  await owner.exited;

  await fill(store, [record(2)]);
  expect(await readAll(store)).toEqual(records(2));
});

test.each([
  ['keep nobody out', () => true],
  [
    'are refused',
    () => {
      throw new Error('ENOLCK');
    },
  ],
])('guarantee 20: where locks %s, the run refuses to start', async (_, tryLock) => {
  vi.doMock('fs-native-extensions', () => ({ tryLock }));
  onTestFinished(() => vi.doUnmock('fs-native-extensions'));

  await expect(journalOf(0)).rejects.toThrow(/Cannot lock .* local disk/);
});
