import { posix } from 'node:path';
import type { Change } from '../git/changes.ts';
import type { Repository } from '../git/repository.ts';
import { spawnGit } from '../git/run.ts';
import { TEST_NAME } from './patterns.ts';

const stemOf = (path: string) => posix.parse(path).name;

/** Those of the new tests that no other file of `commit` names, so that it stands without them. */
export async function standalone(
  { root }: Repository,
  commit: string,
  newTests: Change[],
): Promise<Change[]> {
  const tests = newTests.filter(({ path }) => TEST_NAME.test(path));
  if (tests.length === 0) return [];

  const { stdout } = await spawnGit(root, ['grep', '-zoIwF', '-f', '-', commit], {
    input: `${tests.map(({ path }) => stemOf(path)).join('\n')}\n`,
    accept: 'any',
  });

  const isNew = new Set(tests.map(({ path }) => `${commit}:${path}`));
  const mentions = stdout.split('\n').map((line) => line.split('\0'));
  const named = new Set(mentions.filter(([file = '']) => !isNew.has(file)).map(([, stem]) => stem));

  return tests.filter(({ path }) => !named.has(stemOf(path)));
}
