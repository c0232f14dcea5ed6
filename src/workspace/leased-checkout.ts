import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Checkout } from './checkout.ts';
import { commitTree, resolveCommit, treeOf } from './git/commits.ts';
import { mergeWork } from './git/generated.ts';
import { RecordFile } from './git/record.ts';
import { leaseRef, updateRefs } from './git/refs.ts';
import { changedFiles, type Repository } from './git/repository.ts';
import { BrokenWorktreeError } from './git/worktree-git.ts';
import type { Lease, Setup, Submission } from './workspace.ts';

/** The markers of our own merges, so that a file about conflicts is not taken for one. */
const MARKER = /^(<{7,} refs\/partitur\/|>{7,} [0-9a-f]{40})/m;

const recordSchema = z.object({
  task: z.string(),
  attempt: z.number(),
  /** The tip that the worktree last took in. */
  base: z.string(),
  /** The files that conflicted when it did. */
  conflicts: z.array(z.string()),
  /** The merged tree, until the files are known to hold it. */
  incoming: z.object({ tree: z.string(), generated: z.array(z.string()) }).nullable(),
  /** The last save, which is reused while nothing changes. */
  saved: z.object({ tree: z.string(), commit: z.string() }).nullable(),
  /** Whether the worktree was lost and made again since the lease last used it. */
  rebuilt: z.boolean(),
});

type LeaseRecord = z.infer<typeof recordSchema>;

/** The commit that holds a lease's saved work, and the tip that it sits on. */
interface SavedWork {
  commit: string;
  base: string;
}

/**
 * The work in a slot's worktree, and whose it is. It outlives the process in a record beside the
 * worktree. The caller keeps operations from overlapping.
 */
export class LeasedCheckout {
  readonly #repository: Repository;
  readonly #run: string;
  readonly #checkout: Checkout;
  readonly #file: RecordFile<LeaseRecord | null>;

  constructor(repository: Repository, run: string, checkout: Checkout) {
    this.#repository = repository;
    this.#run = run;
    this.#checkout = checkout;
    this.#file = new RecordFile(`${checkout.root}.lease.json`, recordSchema.nullable());
  }

  get holder(): Lease | null {
    const record = this.#file.value;
    return record && { slot: this.#checkout.slot, task: record.task, attempt: record.attempt };
  }

  isHeldBy({ task, attempt }: Lease): boolean {
    return this.#file.value?.task === task && this.#file.value.attempt === attempt;
  }

  /** Hands the worktree, which holds `base`, to a lease. */
  begin({ task, attempt }: Lease, base: string, { rebuilt }: { rebuilt: boolean }): void {
    this.#file.set({ task, attempt, base, conflicts: [], incoming: null, saved: null, rebuilt });
  }

  /** Stored, so that a crash before the owner is told does not keep it from ever hearing. */
  get wasRebuilt(): boolean {
    return this.#record.rebuilt;
  }

  markUsed(): void {
    if (this.wasRebuilt) this.#file.set({ ...this.#record, rebuilt: false });
  }

  end(): void {
    this.#file.set(null);
  }

  async commit(message: string): Promise<Submission> {
    await this.#finishMerge();

    const unresolved = this.#withMarkers(this.#record.conflicts);
    if (unresolved.length > 0) return { kind: 'unresolved', files: unresolved };

    try {
      const inside = await this.#checkout.worktree.changesInSubmodules();
      if (inside.length > 0) return { kind: 'in_submodule', files: inside };

      const { tree, files } = await this.#checkout.worktree.stage(this.#record.base);
      return { kind: 'committed', commit: await this.#save(tree, message), files };
    } catch (error) {
      if (error instanceof BrokenWorktreeError) return { kind: 'lost', reason: error.message };
      throw error;
    }
  }

  /** Saves the files as they are, finished or not, and returns the paths that changed. */
  async saveProgress(): Promise<string[]> {
    await this.#finishMerge();

    const { base, saved, task } = this.#record;
    const { tree, files } = await this.#checkout.worktree.stage(base);
    if (files.length > 0 || saved) await this.#save(tree, `Save unfinished work on ${task}`);
    return files;
  }

  /** Brings `tip` in, and leaves the work uncommitted on top of it. */
  async merge(tip: string, setup: Setup | null, signal: AbortSignal): Promise<string[]> {
    await this.#checkout.worktree.undoChangesInSubmodules();

    if (this.#record.base !== tip) {
      await this.#finishMerge();

      const { base, task, conflicts: earlier } = this.#record;
      const { tree } = await this.#checkout.worktree.stage(base);
      await this.#save(tree, `Save unfinished work on ${task}`);

      const merged = await mergeWork(this.#repository, this.#ref, tip);
      const conflicts = [...new Set([...merged.conflicts, ...this.#withMarkers(earlier)])];
      const incoming = { tree: merged.tree, generated: merged.generated };
      this.#file.set({ ...this.#record, base: tip, conflicts, incoming, saved: null });
    }

    // A failed set-up is not fatal here: the author may be the one to mend it.
    await this.#finishMerge((generated) => this.#checkout.setUp(setup, signal, generated));
    return this.#record.conflicts;
  }

  async findSaved(lease: Lease): Promise<SavedWork | null> {
    const commit = await resolveCommit(this.#repository, leaseRef(this.#run, lease));
    const base = commit && (await resolveCommit(this.#repository, `${commit}^`));
    return commit && base ? { commit, base } : null;
  }

  /** Puts saved work back in a worktree that holds its base, and hands that to the lease. */
  async restore(
    { task, attempt }: Lease,
    { commit, base }: SavedWork,
    setUp: () => Promise<unknown>,
  ): Promise<void> {
    const tree = await treeOf(this.#repository, commit);
    await this.#checkout.worktree.overlay(base, tree);
    this.#checkout.worktree.markSaved(commit);
    await setUp();

    const conflicts = this.#withMarkers(await changedFiles(this.#repository, base, commit));
    const saved = { tree, commit };
    this.#file.set({ task, attempt, base, conflicts, incoming: null, saved, rebuilt: true });
  }

  /** Writes out a merge that is recorded. After a crash, it starts over from the merged tree. */
  async #finishMerge(setUp?: (generated: string[]) => Promise<unknown>): Promise<void> {
    const { base, incoming } = this.#record;
    if (!incoming) return;

    const { worktree } = this.#checkout;
    await worktree.overlay(base, incoming.tree);

    // A package manager starts from the tip's lockfile and adds what the merged manifest asks for.
    const { generated } = incoming;
    if (generated.length > 0) {
      await worktree.run([
        ['--literal-pathspecs', 'checkout', '--quiet', base, '--', ...generated],
      ]);
    }

    await setUp?.(generated);
    this.#file.set({ ...this.#record, incoming: null });
  }

  async #save(tree: string, message: string): Promise<string> {
    const { base, saved } = this.#record;
    const known = saved?.tree === tree ? saved.commit : null;
    const commit = known ?? (await commitTree(this.#repository, tree, [base], message));

    // Even if nothing has changed: a fetch may have put the ref back to an earlier save.
    await updateRefs(this.#repository, [{ ref: this.#ref, to: commit }]);
    if (known) return known;

    this.#checkout.worktree.markSaved(commit);
    this.#file.set({ ...this.#record, saved: { tree, commit } });
    return commit;
  }

  #withMarkers(paths: string[]): string[] {
    return paths.filter((path) => {
      const file = join(this.#checkout.root, path);
      const isFile = lstatSync(file, { throwIfNoEntry: false })?.isFile();
      return isFile && MARKER.test(readFileSync(file, 'latin1'));
    });
  }

  get #ref(): string {
    return leaseRef(this.#run, { ...this.#record, slot: this.#checkout.slot });
  }

  get #record(): LeaseRecord {
    if (!this.#file.value) throw new Error(`No lease holds ${this.#checkout.root}.`);
    return this.#file.value;
  }
}
