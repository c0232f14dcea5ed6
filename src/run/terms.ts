import type { Settings } from '../../machines/vocabulary/settings.ts';
import { UsageError } from '../errors.ts';
import { configSchema } from '../project/config.ts';
import { type Commands, detectCommands } from '../project/detect-commands.ts';
import { filesOnDisk, type ProjectFiles } from '../project/files.ts';
import { loadProject, type Project } from '../project/project.ts';
import { checked } from '../project/reading.ts';
import { isTrusted, sensitiveParts, withoutSensitiveParts } from '../project/trust.ts';
import { newRunId } from '../store/home.ts';
import { text } from '../tools/schemas.ts';
import { assertSupported } from '../workspace/git/repository.ts';
import { chooseBeginning } from './beginning.ts';
import { assertModelIsReachable } from './equipment.ts';
import type { Frozen } from './frozen.ts';
import { type Location, locate } from './location.ts';
import type { StartOptions } from './options.ts';
import { preflight } from './preflight.ts';
import { DEFAULT_SETTINGS, overlay, tighterCaps } from './settings.ts';

/** What a new run will be. */
export interface Terms {
  location: Location;
  goal: string;
  settings: Settings;
  project: Project;
  detected: Commands;
  fixed: Omit<Frozen, 'profiles'>;
}

/** Reads the options and the repository, and refuses a run that could not work, before any spend. */
export async function settleTerms(options: StartOptions): Promise<Terms> {
  const { lead = 'model', ending = lead === 'model' ? 'automatic' : 'manual' } = options;
  const { recipe, attended = false, copyIncludes = true } = options;

  const config = checked('the settings', configSchema, options.config ?? {});
  const goal = options.goal === undefined ? '' : checked('the goal', text, options.goal);
  if (!goal && lead === 'model' && ending === 'automatic') {
    throw new UsageError('A run needs a goal. Say what the team should do.');
  }

  const location = await locate(options, newRunId);
  const { home, repository } = location;
  assertModelIsReachable(options);

  const files = options.projectFiles ?? filesOnDisk(repository.root);
  const beginning = recipe?.beginning ?? (await chooseBeginning(repository, options));
  const [trusted, detected] = await Promise.all([
    trustedProject(files, location, options),
    detectCommands(files),
    assertSupported(repository, beginning.base),
  ]);

  const project = recipe?.adaptProject?.(trusted) ?? trusted;
  const defaults = { ...DEFAULT_SETTINGS, lead, ending, attended };
  const settings = overlay(recipe?.settings ?? overlay(defaults, project.config), config);
  preflight(home, repository, settings);

  const fixed = { mcpServers: project.mcpServers, copyIncludes, beginning, job: recipe?.job };
  return { location, goal, settings, project, detected, fixed };
}

export async function trustedProject(
  files: ProjectFiles,
  location: Location,
  options: StartOptions,
) {
  const project = await loadProject(files);
  for (const warning of project.warnings) options.onWarning?.(warning);

  if (options.trust || isTrusted(location.home, location.repository.commonDir, project)) {
    return project;
  }

  options.onWarning?.(
    `This repository asks for what you have not trusted, so the run goes without it, except for caps that are tighter than the defaults. Read it, then run \`partitur trust\` or pass --trust:\n  ${sensitiveParts(project).join('\n  ')}`,
  );
  const harmless = withoutSensitiveParts(project);
  return { ...harmless, config: { ...harmless.config, ...tighterCaps(project.config) } };
}
