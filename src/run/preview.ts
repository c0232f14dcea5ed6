import type { Settings } from '../../machines/vocabulary/settings.ts';
import { configSchema } from '../project/config.ts';
import { type Commands, detectCommands } from '../project/detect-commands.ts';
import { filesOnDisk } from '../project/files.ts';
import { checked } from '../project/reading.ts';
import { newRunId } from '../store/home.ts';
import { assertSupported, unsavedPaths } from '../workspace/git/repository.ts';
import { assertModelIsReachable } from './equipment.ts';
import { locate } from './location.ts';
import type { StartOptions } from './options.ts';
import { preflight } from './preflight.ts';
import { DEFAULT_SETTINGS, overlay } from './settings.ts';
import { trustedProject } from './terms.ts';

export interface Preview {
  root: string;
  /** The user's HEAD. Null in a repository with no commit. */
  base: string | null;
  /** Paths whose edits the run would leave out. */
  unsaved: string[];
  /** Commands that the project's files suggest. Nothing has authorised them. */
  detected: Commands;
  settings: Settings;
}

/** What a run would start from now. It refuses what `startRun` would, and creates nothing. */
export async function previewRun(
  options: Pick<StartOptions, 'cwd' | 'env' | 'config' | 'trust' | 'client' | 'model'> = {},
): Promise<Preview> {
  const config = checked('the settings', configSchema, options.config ?? {});
  const location = await locate(options, newRunId);
  const { repository } = location;
  assertModelIsReachable(options);

  const { root, head } = repository;
  const files = filesOnDisk(root);
  const [project, detected, unsaved] = await Promise.all([
    trustedProject(files, location, options),
    detectCommands(files),
    unsavedPaths(repository),
    head && assertSupported(repository, head),
  ]);

  const settings = overlay(overlay(DEFAULT_SETTINGS, project.config), config);
  preflight(location.home, repository, settings);

  return { root, base: head ?? null, unsaved, detected, settings };
}
