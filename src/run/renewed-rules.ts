import { isDeepStrictEqual } from 'node:util';
import type { Settings } from '../../machines/shared/settings.ts';
import { isTrusted, withoutSensitiveParts, withProtocolDigest } from '../project/trust.ts';
import { resolveCommit } from '../workspace/git/commits.ts';
import type { Beginning } from './beginning.ts';
import type { Location } from './location.ts';
import type { ResumeOptions } from './options.ts';
import { readProject, withSettingsFiles } from './project-settings.ts';

/**
 * The settings of a run that is continued, with the user's deny rules and hooks as they are now.
 * Hooks come from the commit that it will catch up with, since their scripts will. Nothing is widened.
 */
export async function withRenewedRules(
  settings: Settings,
  { repository, home }: Location,
  { origin, follows = 'HEAD' }: Beginning,
  { env, from, undo, onWarning }: ResumeOptions & { from?: string; undo?: string },
): Promise<Settings> {
  const source = undo === undefined && (from ?? follows);
  const base = (source && (await resolveCommit(repository, source))) || origin;
  const read = await readProject(repository, { base, env });
  const project = await withProtocolDigest(read, repository.root);

  const own = { ...settings, deny: [...settings.deny, ...(project.config.deny ?? [])] };
  const stricter = withSettingsFiles(own, withoutSensitiveParts(project));
  if (isDeepStrictEqual(JSON.parse(JSON.stringify(project.hooks)), settings.hooks ?? [])) {
    return stricter;
  }
  if (isTrusted(home, repository.commonDir, project)) return { ...stricter, hooks: project.hooks };

  onWarning?.(
    "The repository's hooks differ from the run's, which it keeps. Read them, and run `partitur trust` before you continue.",
  );
  return stricter;
}
