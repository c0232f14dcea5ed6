import { describe, expect, onTestFinished, test } from 'vitest';
import { UsageError } from '../../machines/shared/errors.ts';

export const record = (seq, text = `text ${seq}`) => ({ seq, text });
export const records = (count) => Array.from({ length: count }, (_, index) => record(index + 1));

export async function readAll(reader) {
  const all = [];
  for await (const batch of reader.read()) all.push(...batch);
  return all;
}

/** Takes ownership for the rest of the test, ready to append. */
export async function own(store) {
  const journal = await store.acquire();
  onTestFinished(() => journal.close());
  await readAll(journal);
  return journal;
}

export async function fill(store, list) {
  const journal = await own(store);
  await Promise.all(list.map((each) => journal.append(each)));
  await journal.close();
}

/** What every `JournalStore` must do. `create` makes an empty one, which takes any record. */
export function journalContract(name, create) {
  describe(`${name} keeps the journal contract`, () => {
    test('a journal that was never written is empty and has no owner', async () => {
      const store = await create();

      expect(await readAll(store)).toEqual([]);
      expect(await store.owner()).toBeUndefined();
    });

    test('a record can be read, without the lock, as soon as its append resolves', async () => {
      const store = await create();
      const journal = await own(store);

      await journal.append(record(1));

      expect(await readAll(store)).toEqual([record(1)]);
    });

    test('any text comes back as it went in', async () => {
      const store = await create();
      const texts = ['a\nb\r\n', '\0', '"}\\', 'naïve 🎼\u2028', '\ud800', 'é'.repeat(700_000)];
      const list = texts.map((text, index) => record(index + 1, text));

      await fill(store, list);

      expect(await readAll(store)).toEqual(list);
    });

    test('appends resolve in the order made', async () => {
      const journal = await own(await create());
      const resolved = [];
      const appends = [];

      for (const each of records(200)) {
        appends.push(journal.append(each).then(() => resolved.push(each)));
        if (each.seq % 7 === 0) await new Promise(setImmediate);
      }
      await Promise.all(appends);

      expect(resolved).toEqual(records(200));
    });

    test('the next owner goes on where the last one stopped', async () => {
      const store = await create();

      await fill(store, records(2));
      await fill(store, [record(3)]);

      expect(await readAll(store)).toEqual(records(3));
    });

    test('reading again in mid-run does not disturb appends', async () => {
      const store = await create();
      const journal = await own(store);

      const first = journal.append(record(1));
      await readAll(journal);
      await Promise.all([first, journal.append(record(2))]);

      expect(await readAll(journal)).toEqual(records(2));
    });

    test('a gap fails that append and all later ones, but no earlier one', async () => {
      const store = await create();
      const journal = await own(store);

      const results = await Promise.allSettled([1, 3, 2].map((seq) => journal.append(record(seq))));

      expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'rejected']);
      expect(await readAll(store)).toEqual(records(1));
    });

    test('an owner that has not read the journal cannot append', async () => {
      const store = await create();
      await fill(store, records(1));
      const journal = await store.acquire();

      await expect(journal.append(record(1))).rejects.toThrow('read to its end');
      await journal.close();
    });

    test('closing waits for pending appends and refuses later ones', async () => {
      const store = await create();
      const journal = await own(store);

      journal.append(record(1));
      await journal.close();

      await expect(journal.append(record(2))).rejects.toThrow('closed');
      expect(await readAll(store)).toEqual(records(1));
    });

    test('guarantee 20: of simultaneous claimants one owns the run, and the rest are told who', async () => {
      const store = await create();

      const results = await Promise.allSettled([own(store), own(store), own(store)]);

      const refusals = results.flatMap(({ reason }) => reason ?? []);
      expect(refusals).toEqual([expect.any(UsageError), expect.any(UsageError)]);
      expect(refusals[0].message).toContain(await store.owner());
    });

    test('closing gives up ownership, and closing twice does not depose the next owner', async () => {
      const store = await create();
      const first = await own(store);

      await first.close();
      expect(await store.owner()).toBeUndefined();

      await own(store);
      await first.close();
      expect(await store.owner()).toBeDefined();
    });

    test('a follower gets old records, then new ones across owners, until it aborts', async () => {
      const store = await create();
      const stop = new AbortController();
      const seen = [];
      await fill(store, records(2));

      const following = (async () => {
        for await (const batch of store.follow(stop.signal)) seen.push(...batch);
      })();
      await fill(store, [record(3)]);
      await expect.poll(() => seen).toEqual(records(3));
      await fill(store, [record(4)]);
      stop.abort();
      await following;

      expect(seen).toEqual(records(4));
    });
  });
}
