import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { resolveIn } from './files/paths.ts';
import { RecordFile } from './record-file.ts';

const paths = z.array(z.string());
const schema = z.object({
  /** With a file tool. */
  written: paths,
  /** Changed by a command that named them, or part of the work at a merge. */
  named: paths,
  /** What the last hand-in came back for. */
  asked: paths,
  /** What the agent has heard of. */
  told: paths,
});

type Lists = z.infer<typeof schema>;

const NONE: Lists = { written: [], named: [], asked: [], told: [] };

/** Which files a lease's agent made on purpose, and which it was asked about. It outlives a crash. */
export class Authorship {
  readonly #root: string;
  readonly #file: RecordFile<Lists>;

  constructor(root: string) {
    this.#root = root;
    this.#file = new RecordFile(`${root}.authorship.json`, schema);
  }

  get lists(): Lists {
    return this.#file.value ?? NONE;
  }

  /** Starts over for a new lease. */
  begin(written: string[] = []): void {
    if (written.length === 0 && Object.values(this.lists).flat().length === 0) return;

    // No reset removes a `.git` among tracked files, and the next agent did not make it.
    const isLeft = (path: string) => path.endsWith('/.git') && existsSync(join(this.#root, path));
    this.#file.set({ ...NONE, written, told: this.lists.told.filter(isLeft) });
  }

  /** Returns the files' real paths from the root. */
  note(how: 'written' | 'named', files: string[]): string[] {
    const real = files.flatMap((file) => {
      try {
        return resolveIn(this.#root, file);
      } catch {
        // It is outside the worktree, or git's own.
        return [];
      }
    });

    const all = [...new Set([...this.lists[how], ...real])];
    if (all.length > this.lists[how].length) this.#file.set({ ...this.lists, [how]: all });
    return real;
  }

  ask(asked: string[]): void {
    this.#file.set({ ...this.lists, asked });
  }

  /** Apart from `ask`, so that a hand-in which a crash makes run again gets the same answer. */
  markTold(): void {
    const { asked, told } = this.lists;
    if (asked.length > 0) this.#file.set({ ...this.lists, asked: [], told: [...told, ...asked] });
  }
}
