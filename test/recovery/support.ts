import { join } from 'node:path';
import { parseJournalRecord } from '../../src/run/location/location.ts';
import { fileJournal } from '../../src/store/file-journal.ts';
import { journalPath } from '../../src/store/journal-format.ts';

/** A line of a script that is never said: the model thinks until its client leaves. */
export function thinkForEver(request) {
  request.think();
  return new Promise((resolve) => request.signal.addEventListener('abort', () => resolve('')));
}

/** The run's real journal, with `append(commit, write)` standing between it and its owner. */
export function intercepted(directory, append) {
  const store = fileJournal(directory, parseJournalRecord);

  return {
    ...store,
    async acquire() {
      const journal = await store.acquire();
      return { ...journal, append: (commit) => append(commit, () => journal.append(commit)) };
    },
  };
}

export async function pathsOf(team) {
  const { directory } = (await team.open()).location;

  return {
    directory,
    journal: journalPath(directory),
    checkpoint: join(directory, 'checkpoint.json'),
    worktree: join(directory, 'worktrees', 'slot-1'),
  };
}
