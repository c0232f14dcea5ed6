import { noteOf } from '../../machines/facts/select.ts';
import type { Settings } from '../../machines/vocabulary/settings.ts';
import type { Commit } from '../kernel/commit.ts';
import { World } from '../kernel/world.ts';
import { Tally } from '../views/tally.ts';
import { Conversations } from './conversations.ts';

/** Everything that an owner keeps in memory of a run. All of it is a fold over the commits. */
export class RunState {
  readonly world = new World();
  readonly tally = new Tally();
  readonly conversations = new Conversations(this.world);

  /** The commit that finished the run, if one has. */
  finale: Commit | undefined;

  static async read(batches: AsyncIterable<Commit[]>): Promise<RunState> {
    const state = new RunState();

    for await (const commits of batches) {
      for (const commit of commits) {
        state.world.apply(commit);
        state.follow(commit);
      }
    }
    return state;
  }

  /** Gives `pending` until a commit stores settings, and from then on the stored ones. */
  settingsFrom(pending: Settings): () => Settings {
    const before = noteOf(this.world, 'settings');

    return () => {
      const stored = noteOf(this.world, 'settings');
      return stored && stored !== before ? stored : pending;
    };
  }

  /** Takes in a commit that the world already has. */
  follow(commit: Commit): void {
    this.tally.apply(commit);
    this.conversations.apply(commit);
    if (commit.notices?.some(({ type }) => type === 'run_finished')) this.finale = commit;
  }
}
