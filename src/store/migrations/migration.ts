import type { NewRules } from '../../../machines/shared/notes.ts';
import type { JournalRecord } from '../../kernel/record.ts';

/** The step from one format version to the next. Once it is released, it never changes. */
export interface Migration {
  /** A record as the next version would have written it. It is called on every read. */
  upgrade(record: JournalRecord): JournalRecord;
  /** A run's prompts are frozen, so its agents are told of the rules that now bind them. */
  newRules?: Partial<NewRules>;
}
