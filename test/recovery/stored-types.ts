import type { Contexts } from '../../machines/shared/charts.ts';
import type { Notes } from '../../machines/shared/notes.ts';
import type { Job } from '../../src/jobs/job.ts';
import type { JournalRecord } from '../../src/kernel/record.ts';
import type { Frozen } from '../../src/run/frozen.ts';
import type { StoredProtocol } from '../../src/run/protocol/choose.ts';
import '../../machines/protocol.ts';

/** Every type that a journal holds. shapes.ts spells it out. */
export interface Stored {
  record: JournalRecord;
  context: Contexts;
  note: Notes & { frozen: Frozen & { job?: Job }; protocol: StoredProtocol };
}
