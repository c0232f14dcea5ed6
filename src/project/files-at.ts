import { posix } from 'node:path';
import type { Repository } from '../workspace/git/repository.ts';
import { fields, spawnGit } from '../workspace/git/run.ts';
import { assertSmall, type ProjectFiles } from './files.ts';

/** The files of a commit. Git follows a link only as far as it stays inside that commit. */
export function filesAt({ root }: Repository, commit: string): ProjectFiles {
  async function find(path: string, type: 'blob' | 'tree') {
    const name = `${commit}:${posix.normalize(path).replace(/^\.$/, '')}\n`;
    const { stdout } = await spawnGit(root, ['cat-file', '--batch-check', '--follow-symlinks'], {
      input: name,
    });

    const [id = '', found, size] = stdout.trim().split(' ');
    return found === type ? { id, size: Number(size) } : undefined;
  }

  return {
    async read(path) {
      const blob = await find(path, 'blob');
      if (!blob) return undefined;

      assertSmall(path, blob.size);
      return (await spawnGit(root, ['cat-file', 'blob', blob.id])).stdout;
    },

    async list(directory) {
      const tree = await find(directory, 'tree');
      return tree
        ? fields((await spawnGit(root, ['ls-tree', '-z', '--name-only', tree.id])).stdout)
        : [];
    },
  };
}
