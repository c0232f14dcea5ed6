import { posix } from 'node:path';
import type { Repository } from '../workspace/git/repository.ts';
import { fields, spawnGit } from '../workspace/git/run.ts';
import { assertSmall, type ProjectFiles } from './files.ts';

/** The files of a commit. Git follows a link only as far as it stays inside that commit. */
export function filesAt({ root }: Repository, commit: string): ProjectFiles {
  const nameOf = (path: string) => `${commit}:${posix.normalize(path).replace(/^\.$/, '')}`;
  const texts = new Map<string, Promise<string | undefined>>();

  async function find(path: string, type: 'blob' | 'tree') {
    const { stdout } = await spawnGit(root, ['cat-file', '--batch-check', '--follow-symlinks'], {
      input: `${nameOf(path)}\n`,
    });

    const [id = '', found, size] = stdout.trim().split(' ');
    return found === type ? { id, size: Number(size) } : undefined;
  }

  async function read(path: string) {
    const blob = await find(path, 'blob');
    if (!blob) return undefined;

    assertSmall(path, blob.size);
    return (await spawnGit(root, ['cat-file', 'blob', blob.id])).stdout;
  }

  return {
    read(path) {
      const text = texts.get(path) ?? read(path);
      texts.set(path, text);
      return text;
    },

    async list(directory) {
      const tree = directory === '.' ? commit : (await find(directory, 'tree'))?.id;
      return tree
        ? fields((await spawnGit(root, ['ls-tree', '-z', '--name-only', tree])).stdout)
        : [];
    },
  };
}
