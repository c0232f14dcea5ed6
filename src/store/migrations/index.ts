import { UsageError } from '../../../machines/shared/errors.ts';
import type { NewRules } from '../../../machines/shared/notes.ts';
import type { JournalRecord } from '../../kernel/record.ts';
import type { JournalStore } from '../journal.ts';
import type { Migration } from './migration.ts';
import { toVersion2 } from './to-version-2.ts';

/** The first leads from version 1 to 2. */
const MIGRATIONS: Migration[] = [toVersion2];

export const FORMAT_VERSION = MIGRATIONS.length + 1;

/** `subject` names what is stored, for the message. */
export function assertReadable(subject: string, version: number): void {
  if (version <= FORMAT_VERSION) return;

  throw new UsageError(
    `${subject} has format version ${version}, and this Partitur reads up to ${FORMAT_VERSION}. Upgrade Partitur to open the run.`,
    { code: 'NEWER_FORMAT' },
  );
}

export function migrate(record: JournalRecord): JournalRecord {
  const { version = 1, seq } = record;
  if (version === FORMAT_VERSION) return record;
  assertReadable(`Record ${seq} of this run`, version);

  const upgraded = MIGRATIONS.slice(version - 1).reduce((old, step) => step.upgrade(old), record);
  return { ...upgraded, version: FORMAT_VERSION };
}

/** The rules that agents who were briefed under `version` have not heard of. */
export function newRulesSince(version: number): NewRules {
  const textFor = (reader: keyof NewRules) =>
    MIGRATIONS.slice(version - 1)
      .flatMap(({ newRules }) => newRules?.[reader] ?? [])
      .join(' ');

  return { lead: textFor('lead'), teammate: textFor('teammate') };
}

async function* migrated(batches: AsyncIterable<JournalRecord[]>): AsyncIterable<JournalRecord[]> {
  for await (const records of batches) yield records.map(migrate);
}

/** A store that gives out and takes in the current version. What it holds is never rewritten. */
export function versioned(store: JournalStore<JournalRecord>): JournalStore<JournalRecord> {
  return {
    read: () => migrated(store.read()),
    follow: (signal) => migrated(store.follow(signal)),
    owner: () => store.owner(),

    async acquire() {
      const journal = await store.acquire();
      return {
        epoch: journal.epoch,
        read: () => migrated(journal.read()),
        append: (record) => journal.append({ version: FORMAT_VERSION, ...record }),
        close: () => journal.close(),
      };
    },
  };
}
