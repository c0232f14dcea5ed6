import * as z from 'zod';
import { deniedPaths } from '../policy/paths.ts';
import type { Checkout, CheckoutContext } from './checkout.ts';
import { deniedAmong, undoChanges } from './denied/changes.ts';
import { commitTree, contains, resolveCommit, treeOf } from './git/commits.ts';
import { withMarkers } from './git/conflict-markers.ts';
import { mergeWork } from './git/merge-work.ts';
import { type OwnWork, ownWork } from './git/own-work.ts';
import { leaseRef, updateRefs } from './git/refs.ts';
import { changedFiles, type Repository } from './git/repository.ts';
import type { Staged } from './git/stage.ts';
import { changesInSubmodules, undoChangesInSubmodules } from './git/worktree-changes.ts';
import { BrokenWorktreeError } from './git/worktree-git.ts';
import { RecordFile } from './record-file.ts';
import { objectionTo, safeToSave } from './screening.ts';
import type { Lease, Setup, Submission } from './workspace.ts';

const recordSchema = z.object({
  task: z.string(),
  attempt: z.number(),
  /** The tip that the worktree last took in. */
  base: z.string(),
  /** The files that conflicted when it did. */
  conflicts: z.array(z.string()),
  /** The merged tree, until the files are known to hold it. */
  incoming: z
    .object({
      tree: z.string(),
      generated: z.array(z.string()),
      /** What is in no tree, and must stay. */
      spare: z.array(z.string()).default([]),
    })
    .nullable(),
  /** A tree with files that the base lacks and staging must keep, such as ignored ones of the user's. */
  tracked: z.string().optional(),
  /** The user's commit that a catch-up task merges. What it brings is not the agent's doing. */
  given: z.string().optional(),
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
  given?: string | undefined;
}

/**
 * The work in a slot's worktree, and whose it is. It outlives the process in a record beside the
 * worktree. The caller keeps operations from overlapping.
 */
export class LeasedCheckout {
  readonly #context: CheckoutContext;
  readonly #repository: Repository;
  readonly #run: string;
  readonly #checkout: Checkout;
  readonly #file: RecordFile<LeaseRecord | null>;

  constructor(context: CheckoutContext, run: string, checkout: Checkout) {
    this.#context = context;
    this.#repository = context.repository;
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
    this.#checkout.authorship.begin();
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

    const unresolved = withMarkers(this.#checkout.root, this.#record.conflicts);
    if (unresolved.length > 0) return { kind: 'unresolved', files: unresolved };

    try {
      const inside = await changesInSubmodules(this.#checkout.worktree);
      if (inside.length > 0) return { kind: 'in_submodule', files: inside };

      const staged = await this.#stage();
      const objection = await objectionTo(
        this.#context,
        this.#checkout,
        await this.#ownPartOf(staged),
      );
      if (objection) return objection;

      const commit = await this.#save(staged.tree, message);
      return { kind: 'committed', commit, files: filesOf(staged) };
    } catch (error) {
      if (error instanceof BrokenWorktreeError) return { kind: 'lost', reason: error.message };
      throw error;
    }
  }

  /** Saves the files as they are, finished or not, and returns the paths that changed. */
  async saveProgress(): Promise<string[]> {
    await this.#finishMerge();

    const staged = await this.#stage();
    if (staged.changes.length > 0 || this.#record.saved) await this.#saveUnfinished(staged);
    return filesOf(staged);
  }

  /** Brings `tip` in, and leaves the work uncommitted on top of it. */
  async merge(tip: string, setup: Setup | null, signal: AbortSignal): Promise<string[]> {
    const { worktree, authorship } = this.#checkout;
    authorship.markTold();
    await undoChangesInSubmodules(worktree);
    await this.#undoDeniedChanges();

    if (this.#record.base !== tip) {
      await this.#finishMerge();

      const { base, conflicts: earlier } = this.#record;
      const staged = await this.#stage();
      // The files must keep their secrets, so those are merged from a commit that no ref names.
      const ours = (await this.#saveUnfinished(staged)).isWhole
        ? this.#ref
        : await commitTree(this.#repository, staged.tree, [base], 'Merge unfinished work');

      const merged = await mergeWork(this.#repository, ours, tip);
      const conflicts = [
        ...new Set([...merged.conflicts, ...withMarkers(this.#checkout.root, earlier)]),
      ];
      // The tip may ignore what was work until now.
      authorship.note('named', filesOf(staged));
      const { written, named, told } = authorship.lists;
      const spare = [...staged.refused, ...staged.toolFolders, ...written, ...named, ...told];
      const incoming = { tree: merged.tree, generated: merged.generated, spare };
      // A lease that began off the branch holds the user's own commits.
      const given = (await contains(this.#repository, tip, base)) ? this.#record.given : base;
      const tracked = given || this.#record.tracked ? merged.tree : undefined;
      const moved = { base: tip, conflicts, incoming, tracked, given, saved: null };
      this.#file.set({ ...this.#record, ...moved });
    }

    // A failed set-up is not fatal here: the author may be the one to mend it.
    await this.#finishMerge((generated) => this.#checkout.setUp(setup, signal, generated));
    return this.#record.conflicts;
  }

  async findSaved(lease: Lease): Promise<SavedWork | null> {
    const commit = await resolveCommit(this.#repository, leaseRef(this.#run, lease));
    const base = commit && (await resolveCommit(this.#repository, `${commit}^`));
    if (!commit || !base) return null;

    const given = (await resolveCommit(this.#repository, `${commit}^2`)) ?? undefined;
    return { commit, base, given };
  }

  /** Puts saved work back in a worktree that holds its base, and hands that to the lease. */
  async restore(
    { task, attempt }: Lease,
    { commit, base, given }: SavedWork,
    setUp: () => Promise<unknown>,
  ): Promise<void> {
    const tree = await treeOf(this.#repository, commit);
    await this.#checkout.worktree.overlay(base, tree);
    this.#checkout.worktree.markSaved(commit);
    await setUp();

    const files = await changedFiles(this.#repository, base, commit);
    this.#checkout.authorship.begin(files);

    const conflicts = withMarkers(this.#checkout.root, files);
    const saved = { tree, commit };
    const record = { task, attempt, base, conflicts, incoming: null, saved, rebuilt: true };
    this.#file.set({ ...record, tracked: tree, given });
  }

  /** Writes out a merge that is recorded. After a crash, it starts over from the merged tree. */
  async #finishMerge(setUp?: (generated: string[]) => Promise<unknown>): Promise<void> {
    const { base, incoming } = this.#record;
    if (!incoming) return;

    const { worktree } = this.#checkout;
    await worktree.overlay(base, incoming.tree, incoming.spare);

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

  async #undoDeniedChanges(): Promise<void> {
    const paths = await deniedPaths(this.#context.grants().deny);
    if (paths.rules.length === 0 || this.#record.incoming) return;

    const { base, changes } = await this.#ownPartOf(await this.#stage());
    const denied = deniedAmong(changes, paths);
    if (denied.length > 0) await undoChanges(this.#checkout.worktree, base, denied);
  }

  #ownPartOf(staged: Staged): Promise<OwnWork> {
    return ownWork(this.#repository, this.#record, staged);
  }

  #stage(): Promise<Staged> {
    const { worktree, authorship } = this.#checkout;
    const { base, tracked } = this.#record;
    return worktree.stage(base, new Set(authorship.lists.written), tracked);
  }

  async #saveUnfinished(staged: Staged): Promise<{ isWhole: boolean }> {
    const work = await this.#ownPartOf(staged);
    const { tree, hadSecrets } = await safeToSave(this.#context, this.#checkout, work);

    await this.#save(tree, `Save unfinished work on ${this.#record.task}`);
    return { isWhole: !hadSecrets };
  }

  async #save(tree: string, message: string): Promise<string> {
    const { base, given, saved } = this.#record;
    const parents = given ? [base, given] : [base];
    const known = saved?.tree === tree ? saved.commit : null;
    const commit = known ?? (await commitTree(this.#repository, tree, parents, message));

    // Even if nothing has changed: a fetch may have put the ref back to an earlier save.
    await updateRefs(this.#repository, [{ ref: this.#ref, to: commit }]);
    if (known) return known;

    this.#checkout.worktree.markSaved(commit);
    this.#file.set({ ...this.#record, saved: { tree, commit } });
    return commit;
  }

  get #ref(): string {
    return leaseRef(this.#run, { ...this.#record, slot: this.#checkout.slot });
  }

  get #record(): LeaseRecord {
    if (!this.#file.value) throw new Error(`No lease holds ${this.#checkout.root}.`);
    return this.#file.value;
  }
}

function filesOf({ changes }: Staged): string[] {
  return changes.map(({ path }) => path);
}
