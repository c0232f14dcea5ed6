import type { Revert } from '../../../machines/shared/work.ts';
import { commitTree, treeOf } from './commits.ts';
import { mergeWork } from './merge-work.ts';
import { changedFiles, type Repository } from './repository.ts';
import { fields, spawnGit } from './run.ts';

export interface Merged {
  task: string;
  /** The last commit of the batch that it was merged in. */
  batch: string;
  /** Where the run began. An earlier run may have had a task of the same id. */
  since: string;
}

/** A task's own commit, unless it changed nothing. */
async function commitOf({ root }: Repository, { task, batch, since }: Merged) {
  const format = '--format=%H %(trailers:key=Partitur-Task,valueonly,separator=%x20)%x00%s';
  const flags = ['-z', '--first-parent', '--no-show-signature', '--ignore-missing', format];
  const grep = ['--fixed-strings', `--grep=Partitur-Task: ${task}`];
  const found = fields(
    (await spawnGit(root, ['log', ...flags, ...grep, batch, `^${since}`])).stdout,
  );

  const at = found.findIndex((field, index) => index % 2 === 0 && field.endsWith(` ${task}`));
  return at < 0 ? null : { commit: found[at]?.split(' ')[0] ?? '', subject: found[at + 1] ?? '' };
}

/** Reverts a task's commit on top of `tip`, with `trailer` in the message. It moves no ref. */
export async function revert(
  repository: Repository,
  tip: string,
  merged: Merged,
  trailer: string,
): Promise<Revert> {
  const own = await commitOf(repository, merged);
  if (!own) return { kind: 'empty' };

  // Both sides are made children of that commit, since the tip is none after a squash.
  const { commit, subject } = own;
  const side = async (files: string) =>
    commitTree(repository, await treeOf(repository, files), [commit], 'Revert');
  const [now, before] = await Promise.all([side(tip), side(`${commit}^`)]);

  const { tree, clean, conflicts } = await mergeWork(repository, now, before);
  if (!clean) return { kind: 'conflict', files: conflicts };

  const files = await changedFiles(repository, tip, tree);
  if (files.length === 0) return { kind: 'empty' };

  const message = `Revert "${subject}"\n\nThis reverts commit ${commit}.\n\n${trailer}`;
  return { kind: 'reverted', candidate: await commitTree(repository, tree, [tip], message), files };
}
