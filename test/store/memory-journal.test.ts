import { expect, test } from 'vitest';
import { memoryJournal } from '../../src/store/memory-journal.ts';
import { fill, journalContract, record, records } from './journal-contract.ts';

journalContract('the memory journal', () => memoryJournal());

test('it goes on from the records given, and stores only what JSON keeps', async () => {
  const given = records(1);
  const store = memoryJournal(given);

  await fill(store, [{ ...record(2), lost: undefined }]);

  expect(store.records).toStrictEqual(records(2));
  expect(given).toEqual(records(1));
});
