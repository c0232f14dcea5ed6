import { noteOf } from '../../../machines/shared/select.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import type { JournalRecord } from '../../kernel/record.ts';
import { World } from '../../kernel/world.ts';
import { Tally } from '../../views/tally.ts';
import { Conversations } from '../conversations.ts';

/** Everything that an owner keeps in memory of a run. All of it is a fold over the records. */
export class RunState {
  readonly world = new World();
  readonly tally = new Tally();
  readonly conversations = new Conversations(this.world);

  /** The last record that is in the journal. The world may be ahead of it. */
  seq = 0;

  /** The record that finished the run, unless it was continued since. */
  finalRecord: JournalRecord | undefined;

  static async read(batches: AsyncIterable<JournalRecord[]>): Promise<RunState> {
    const state = new RunState();

    for await (const records of batches) {
      for (const record of records) {
        state.world.apply(record);
        state.follow(record);
      }
    }
    return state;
  }

  /** Gives `pending` until a record stores settings, and from then on the stored ones. */
  settingsFrom(pending: Settings): () => Settings {
    const before = noteOf(this.world, 'settings');

    return () => {
      const stored = noteOf(this.world, 'settings');
      return stored && stored !== before ? stored : pending;
    };
  }

  /** Takes in a record that the world already has. */
  follow(record: JournalRecord): void {
    this.seq = record.seq;
    this.tally.apply(record);
    this.conversations.apply(record);
    if (record.notices?.some(({ type }) => type === 'run_finished')) this.finalRecord = record;
    else if (record.notices?.some(({ type }) => type === 'run_resumed'))
      this.finalRecord = undefined;
  }
}
