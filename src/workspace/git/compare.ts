import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AS_CHANGES, type Change, changesIn, indexLine } from './changes.ts';
import { commitTree } from './commits.ts';
import type { Repository } from './repository.ts';
import { fields, git, gitBytes, spawnGit } from './run.ts';

export async function changesBetween(
  { root }: Repository,
  from: string,
  to: string,
): Promise<Change[]> {
  const flags = ['-r', '--ignore-submodules=none', ...AS_CHANGES];
  const output = await gitBytes(root, ['diff-tree', ...flags, from, to]);
  return changesIn(output.toString('latin1'));
}

/** The files in which `to` only has more lines. */
export async function onlyAddedTo(
  { root }: Repository,
  from: string,
  to: string,
): Promise<Set<string>> {
  const args = ['diff-tree', '-r', '-z', '--numstat', '--diff-filter=M', from, to];
  const counts = fields((await git(root, args)).stdout);

  return new Set(counts.flatMap((line) => line.match(/^[1-9]\d*\t0\t(.*)$/s)?.[1] ?? []));
}

/** The files that each task's commit between the two touches. */
export async function filesByTask(
  { root }: Repository,
  from: string,
  to: string,
): Promise<Map<string, string[]>> {
  // No path begins with a slash, so one marks a commit's own field.
  const format = '--format=/%(trailers:key=Partitur-Task,valueonly,separator=%x20)';
  const flags = ['--no-renames', '--no-show-signature', '--name-only', '-z', format];
  const { stdout } = await spawnGit(root, ['log', ...flags, `${from}..${to}`]);

  const byTask = new Map<string, string[]>();
  let files: string[] = [];
  for (const field of fields(stdout)) {
    if (field.startsWith('/')) {
      files = [];
      byTask.set(field.slice(1).split(' ').at(-1) ?? '', files);
    } else {
      files.push(files.length === 0 ? field.replace(/^\n/, '') : field);
    }
  }
  return byTask;
}

export async function storeText({ root }: Repository, text: string): Promise<string> {
  return (await spawnGit(root, ['hash-object', '-w', '--stdin'], { input: text })).stdout.trim();
}

/** Gives `work` the environment in which git's index is a private one that holds `tree`. */
export async function withIndexOf<Result>(
  { root }: Repository,
  tree: string,
  work: (env: Record<string, string>) => Promise<Result>,
): Promise<Result> {
  const scratch = await mkdtemp(join(tmpdir(), 'partitur-index-'));
  const env = { GIT_INDEX_FILE: join(scratch, 'index') };

  try {
    await spawnGit(root, ['read-tree', tree], { env });
    return await work(env);
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** For each attribute, its value by path as `tree` sets it, whatever is checked out. */
export function attributesAt(
  repository: Repository,
  tree: string,
  attributes: string[],
  paths: string[],
): Promise<Map<string, string>[]> {
  return withIndexOf(repository, tree, async (env) => {
    const args = ['check-attr', '--cached', '-z', '--stdin', ...attributes];
    const { stdout } = await spawnGit(repository.root, args, { env, input: paths.join('\0') });
    const answers = [...stdout.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)];

    return attributes.map((attribute) => {
      const own = answers.filter(([, , name]) => name === attribute);
      return new Map(own.map(([, path = '', , value = '']) => [path, value]));
    });
  });
}

/** The tree of `commit`, with these index lines applied. */
export function treeWith(repository: Repository, commit: string, lines: string[]): Promise<string> {
  const { root } = repository;
  const input = Buffer.from(lines.join(''), 'latin1');

  return withIndexOf(repository, commit, async (env) => {
    await spawnGit(root, ['update-index', '-z', '--index-info'], { env, input });
    return (await spawnGit(root, ['write-tree', '--missing-ok'], { env })).stdout.trim();
  });
}

/** A commit on top of `commit` in which each of these files is as it was before. No ref leads to it. */
export async function commitWithout(
  repository: Repository,
  commit: string,
  changes: Change[],
  message: string,
): Promise<string> {
  const lines = changes.map(({ raw, before }) => indexLine(raw, before));
  return commitTree(repository, await treeWith(repository, commit, lines), [commit], message);
}
