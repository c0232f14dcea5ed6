import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { Repository } from './repository.ts';
import { fields, spawnGit } from './run.ts';

export interface Submodule {
  /** From the root of the outermost repository. */
  path: string;
  commit: string;
  /** Its git folder in the user's checkout. Null if the user has not checked it out either. */
  gitDir: string | null;
  isNested: boolean;
}

const known = new WeakMap<Repository, Map<string, Promise<Submodule[]>>>();

/** The submodules of a commit, each before those inside it. */
export async function submodulesAt(repository: Repository, commit: string): Promise<Submodule[]> {
  const byCommit = known.get(repository) ?? new Map<string, Promise<Submodule[]>>();
  known.set(repository, byCommit);

  // No agent can add one, so a repository that had none is not asked again at each hand-over.
  const [first] = byCommit.values();
  if (first && (await first.catch(() => undefined))?.length === 0) return [];

  const found = byCommit.get(commit) ?? find(repository.root, '', commit);
  byCommit.set(commit, found);
  found.catch(() => byCommit.delete(commit));
  return found;
}

/** The user's own commits can bring a repository its first submodule. */
export async function expectSubmodulesOf(repository: Repository, commit: string): Promise<void> {
  const found = await find(repository.root, '', commit);
  if (found.length > 0) known.set(repository, new Map([[commit, Promise.resolve(found)]]));
}

async function find(root: string, parent: string, commit: string): Promise<Submodule[]> {
  const listing = await spawnGit(join(root, parent), ['ls-tree', '-r', '-d', '-z', commit], {
    accept: parent ? 'any' : [0],
  });
  if (listing.code !== 0) {
    throw new UsageError(
      `Your copy of the submodule ${parent} lacks commit ${commit.slice(0, 12)}, which the repository records. Run \`git submodule update --recursive\`.`,
      { code: 'GIT_STATE' },
    );
  }

  const links = fields(listing.stdout).flatMap((entry) => {
    const [, id, name] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    return id && name ? { path: join(parent, name), commit: id, isNested: parent !== '' } : [];
  });
  const trees = links.map(async (link): Promise<Submodule[]> => {
    if (!existsSync(join(root, link.path, '.git'))) return [{ ...link, gitDir: null }];

    const where = ['rev-parse', '--path-format=absolute', '--git-common-dir'];
    const gitDir = (await spawnGit(join(root, link.path), where)).stdout.trimEnd();
    return [{ ...link, gitDir }, ...(await find(root, link.path, link.commit))];
  });
  return (await Promise.all(trees)).flat();
}
