import type { Settings } from '../../../machines/shared/settings.ts';
import { withRootedPaths } from '../../policy/paths.ts';
import { downloadsDirectory, trashDirectory } from '../../store/home.ts';
import { encryptedFiles, usedFilters } from '../../workspace/git/filters.ts';
import type { LocalWorkspaceOptions } from '../../workspace/local-workspace.ts';
import type { Frozen } from '../frozen.ts';
import type { Location } from '../location/location.ts';
import { grantsOf } from './settings.ts';

/** How a run's workspace is opened, by its owner or by any later command. */
export async function workspaceOptions(
  { id, repository, home, directory }: Pick<Location, 'id' | 'repository' | 'home' | 'directory'>,
  settings: () => Settings,
  { copyIncludes, beginning }: Pick<Frozen, 'copyIncludes' | 'beginning'>,
  env = process.env,
): Promise<LocalWorkspaceOptions> {
  const { sandbox, maxCommands: maxHeavy } = settings();
  let rooted = { from: [] as string[], deny: [] as string[] };
  const grants = () => {
    const granted = grantsOf(settings());
    // Resolved here, since a worker's clone and home are elsewhere. A catch-up may add rules.
    if (rooted.from !== granted.deny) {
      rooted = {
        from: granted.deny,
        deny: withRootedPaths(granted.deny, repository.root, env.HOME),
      };
    }
    return { ...granted, deny: rooted.deny };
  };

  return {
    ...{ repository, run: id, directory, sandbox, maxHeavy, copyIncludes, env },
    // The base of a retried batch holds agents' work.
    base: beginning.unsaved ?? beginning.origin,
    downloads: downloadsDirectory(home, repository.commonDir),
    trash: trashDirectory(home),
    grants,
    encrypted: encryptedFiles(await usedFilters(repository)),
  };
}
