import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { emptyTree } from './commits.ts';
import type { Repository } from './repository.ts';
import { spawnGit } from './run.ts';

/** A partial clone fetches a file when git first needs it, which it cannot do from the sandbox. */
export async function fetchFiles(repository: Repository, commit: string): Promise<void> {
  const packs = join(repository.commonDir, 'objects/pack');
  if (!existsSync(packs) || !readdirSync(packs).some((name) => name.endsWith('.promisor'))) return;

  const listing = ['rev-list', '--objects', '--no-object-names', '--missing=print', '--no-walk'];
  const { stdout } = await spawnGit(repository.root, [...listing, commit]);
  if (!stdout.includes('?')) return;

  // A diff asks for all that it lacks in one request.
  const diff = ['diff-tree', '-r', '--shortstat', await emptyTree(repository), commit];
  await spawnGit(repository.root, diff);
}
