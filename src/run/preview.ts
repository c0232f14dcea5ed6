import type { Settings } from '../../machines/shared/settings.ts';
import { newRunId } from '../store/home.ts';
import { locate } from './location/location.ts';
import type { StartOptions } from './options.ts';
import type { Parts } from './parts.ts';
import { assertModelIsReachable } from './settings/model-access.ts';
import { resolveAt } from './settings/resolve.ts';

export interface Preview {
  root: string;
  /** The user's HEAD. Null in a repository with no commit. */
  base: string | null;
  /** Paths whose edits the run would leave out. */
  unsaved: string[];
  /** Commands that the project's files suggest. `settings` says whether they would be in force. */
  detected: { setup?: string; check?: string };
  settings: Settings;
}

/** What a run would start from now. It refuses what `startRun` would, and creates nothing. */
export async function previewRun(
  options: Pick<StartOptions, 'cwd' | 'env' | 'config' | 'protocol' | 'trust' | 'client' | 'model'>,
  parts: Parts,
): Promise<Preview> {
  const location = await locate(options, parts, newRunId);
  const { root, head } = location.repository;
  const { settings, unsaved, detection } = await resolveAt(location, head, options);
  assertModelIsReachable(options, settings);

  const detected = { setup: detection.setup?.command, check: detection.check?.command };

  return { root, base: head, unsaved, detected, settings };
}
