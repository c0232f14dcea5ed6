import { BlockedError, UsageError } from '../../../machines/shared/errors.ts';
import { commitTree, parentOf, resolveCommit, treeOf } from './commits.ts';
import { mergeWork } from './merge-work.ts';
import { branchName, branchRef, inspectBranch, runRef, updateRefs } from './refs.ts';
import type { Repository } from './repository.ts';
import { spawnGit } from './run.ts';

export interface MergeResult {
  candidate: string;
  merged: string[];
  conflicts: { task: string; files: string[] }[];
}

interface Submitted {
  task: string;
  commit: string;
  message: string;
  /** The user's commit that this work merges. */
  parent?: string;
}

/** The run's branch. It advances without ever being checked out. */
export class Branch {
  readonly name: string;
  readonly repository: Repository;
  readonly #run: string;

  constructor(repository: Repository, run: string) {
    this.name = branchName(run);
    this.repository = repository;
    this.#run = run;
  }

  /** Starts the branch at `base`, unless it exists. */
  async create(base: string): Promise<void> {
    const ref = branchRef(this.#run);
    if (await resolveCommit(this.repository, ref)) return;

    if (await resolveCommit(this.repository, 'refs/heads/partitur')) {
      throw new BlockedError(
        `Git cannot create ${this.name} beside your branch "partitur". ` +
          'Rename that with `git branch -m partitur NEW-NAME`, then resume.',
        { code: 'GIT_STATE' },
      );
    }

    await updateRefs(this.repository, [
      { ref: runRef(this.#run, 'base'), to: base },
      { ref, to: base, from: '0'.repeat(base.length) },
    ]);
  }

  /**
   * Stacks one commit a task on `tip`. A submission that conflicts behind another is in neither
   * list: the one ahead of it may yet fail its check.
   */
  async merge(tip: string, submissions: Submitted[]): Promise<MergeResult> {
    const repository = this.repository;
    const result: MergeResult = { candidate: tip, merged: [], conflicts: [] };
    let before = await treeOf(repository, tip);

    for (const submitted of submissions) {
      const { task, commit, message } = submitted;
      // Work that started from the candidate needs no merge, which spares three processes.
      const { tree, clean, conflicts } =
        (await parentOf(repository, commit)) === result.candidate
          ? { tree: await treeOf(repository, commit), clean: true, conflicts: [] }
          : await mergeWork(repository, result.candidate, commit);

      if (!clean) {
        if (result.merged.length === 0) result.conflicts.push({ task, files: conflicts });
        continue;
      }

      if (tree !== before || submitted.parent) {
        const parents = [result.candidate, submitted.parent ?? []].flat();
        result.candidate = await commitTree(repository, tree, parents, message);
      }
      before = tree;
      result.merged.push(task);
    }

    // Nothing else refers to the candidate while it is checked, so gc could take it.
    if (result.candidate !== tip) {
      await updateRefs(repository, [{ ref: runRef(this.#run, 'candidate'), to: result.candidate }]);
    }
    return result;
  }

  /** Keeps commits that the journal is about to name from git's collector, for as long as the run. */
  async hold(commits: string[]): Promise<void> {
    const refs = [...new Set(commits)].map((to) => ({ ref: runRef(this.#run, `held/${to}`), to }));
    await updateRefs(this.repository, refs);
  }

  /** Whether a copy is known to be elsewhere, which only a move forwards can update. */
  async isPushed(): Promise<boolean> {
    const args = ['for-each-ref', '--count=1', `refs/remotes/*/${this.name}`];
    return (await spawnGit(this.repository.root, args)).stdout !== '';
  }

  /** Puts the branch of a finished run back, if the user has deleted it. */
  async restore(tip: string): Promise<void> {
    const ref = branchRef(this.#run);
    const { commit, checkedOutAt } = await inspectBranch(this.repository, ref);
    const refusal = (message: string) => new UsageError(message, { code: 'GIT_STATE' });

    if (checkedOutAt) {
      throw refusal(
        `${this.name} is checked out in ${checkedOutAt}, and going on would disturb those files. Switch back to your own branch there first.`,
      );
    }
    if (commit && commit !== tip) {
      throw refusal(
        `Outside the run, ${this.name} was moved to ${commit.slice(0, 12)}. Land it, or keep that work on another branch. Then put it back with \`git branch --force ${this.name} ${tip}\`.`,
      );
    }
    if (!commit) await updateRefs(this.repository, [{ ref, to: tip }]);
  }

  /** Moves the branch from `old` to `next`. Safe to repeat. */
  async land(old: string, next: string): Promise<void> {
    const ref = branchRef(this.#run);
    const { commit, checkedOutAt } = await inspectBranch(this.repository, ref);
    if (commit === next) return;

    if (checkedOutAt) {
      throw new BlockedError(
        `${this.name} is checked out in ${checkedOutAt}, and moving it would disturb those ` +
          'files. Run `git switch --detach` there, then resume.',
        { code: 'GIT_STATE' },
      );
    }

    if (commit !== old) {
      const change = commit
        ? `moved to ${commit}. Keep that work on another branch, then`
        : 'deleted. Please';
      throw new BlockedError(
        `Outside the run, ${this.name} was ${change} put it back with ` +
          `\`git branch --force ${this.name} ${old}\` and resume.`,
        { code: 'GIT_STATE' },
      );
    }

    await updateRefs(this.repository, [{ ref, to: next, from: old }]);
  }
}
