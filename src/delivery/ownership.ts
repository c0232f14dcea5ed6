import { settingsOf } from '../../machines/shared/select.ts';
import type { View } from '../../machines/shared/view.ts';
import { frozenOf } from '../run/frozen.ts';
import type { Location } from '../run/location/location.ts';
import { workspaceOptions } from '../run/settings/workspace-options.ts';
import { openLeases } from '../run/worktrees.ts';
import { landingOf } from '../workspace/clean.ts';
import { createLocalWorkspace, type LocalWorkspace } from '../workspace/local-workspace.ts';
import { withTemporaryWorktrees } from './temporary-worktrees.ts';

/** Holds the run's lock for the length of `work`, so that nobody resumes it meanwhile. */
export async function whileOwning<Result>(
  { store }: Location,
  work: () => Promise<Result>,
): Promise<Result> {
  const journal = await store.acquire();
  return work().finally(() => journal.close());
}

/** Opens the run's own worktrees for the length of `work`. The caller owns the run. */
export async function inWorkspace<Result>(
  location: Location,
  view: View,
  work: (workspace: LocalWorkspace) => Promise<Result>,
  env?: NodeJS.ProcessEnv,
): Promise<Result> {
  const options = await workspaceOptions(location, () => settingsOf(view), frozenOf(view), env);
  const workspace = createLocalWorkspace(options);
  return work(workspace).finally(() => workspace.close());
}

/** The run's own worktrees, or while it is live and uses them, others that last as long as `work`. */
export async function inIdleWorkspace<Result>(
  location: Location,
  view: View,
  work: (workspace: LocalWorkspace) => Promise<Result>,
  env?: NodeJS.ProcessEnv,
): Promise<Result> {
  if ((await location.store.owner()) === undefined) {
    return whileOwning(location, () => inWorkspace(location, view, work, env));
  }

  const aside = { ...location, directory: landingOf(location.directory) };
  return withTemporaryWorktrees(aside, 'This run is being landed already. Wait for that.', () =>
    inWorkspace(aside, view, work, env),
  );
}

/** Puts the work of unfinished tasks under the run's refs, from where a resume rebuilds it. */
export function saveWorkInProgress(location: Location, view: View): Promise<void> {
  return inWorkspace(location, view, async (workspace) => {
    for (const lease of openLeases(view)) await workspace.snapshotLease(lease);
  });
}
