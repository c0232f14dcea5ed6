import { resolve } from 'node:path';
import { objectionTo } from '../../../machines/shared/prices.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { isListedClaude } from '../../catalogue.ts';
import type { Detection } from '../../project/detect/index.ts';
import type { Project } from '../../project/project.ts';
import { isTrusted, sensitiveParts } from '../../project/trust.ts';
import { unsavedPaths } from '../../workspace/git/repository.ts';
import type { Location } from '../location/location.ts';
import type { StartOptions } from '../options.ts';
import { chooseProtocol, namedProtocol, type ProtocolInUse } from '../protocol/choose.ts';
import { agentNames, namedAgents, withAgents } from './agent-choice.ts';
import { withVettedAgents } from './agent-vetting.ts';
import { detectAt, withDetected } from './default-commands.ts';
import { chooseModels, withCatalogue } from './models.ts';
import { assertCommandsCanRun, assertSupported, preflight } from './preflight.ts';
import { type ProjectSource, readProject, withSettingsFiles } from './project-settings.ts';
import { configOf, DEFAULT_SETTINGS, overlay, untrustedPartOf } from './settings.ts';

/** What the options and the repository say of a run from a given commit. */
export interface Resolved {
  settings: Settings;
  project: Project;
  protocol: ProtocolInUse;
  /** What the repository's files suggest, but for what the user has turned off. */
  detection: Detection;
  /** The paths whose edits the run leaves out. */
  unsaved: string[];
}

/** The settings before anything on this machine is looked at. */
export interface Chosen extends Pick<Resolved, 'project' | 'settings'> {
  /** The agent programs that the user asked for. The others are only offered. */
  namedAgents: string[];
}

/** Refuses a run that could not work, and creates nothing. `base` is null in a repository with no commit. */
export async function resolveAt(
  location: Pick<Location, 'repository' | 'home' | 'cluster'>,
  base: string | null,
  options: StartOptions,
  defaults = DEFAULT_SETTINGS,
): Promise<Resolved> {
  const { repository, home } = location;
  const { recipe } = options;
  const { project, settings: named } = await withAgentsThatMayRun(
    await resolveSettings(location, base, options, defaults),
    location,
    options,
  );
  preflight(home, repository);

  // A review runs none of the code, and a retry keeps the commands that its batch had.
  const detects = base !== null && !recipe?.onlyReads && !recipe?.settings;
  const leavesOut = !options.base && !options.includeUnsaved;
  const ofTheProject = project.config.protocol && resolve(repository.root, project.config.protocol);
  const [protocol, found, unsaved] = await Promise.all([
    chooseProtocol(repository.root, namedProtocol(options) ?? ofTheProject),
    detects ? detectAt(repository, base, named, location) : ({} as Detection),
    leavesOut ? unsavedPaths(repository) : [],
    assertSupported(location, base, named),
  ]);

  const [noSetup, noCheck] = (['setup', 'check'] as const).map((kind) =>
    named.without?.includes(kind),
  );
  const detection = {
    setup: noSetup ? undefined : found.setup,
    check: noCheck ? undefined : found.check,
  };
  const settings = await withDetected(named, detection, location);
  await assertCommandsCanRun(location, settings, options.env);

  return { settings, project, protocol, detection, unsaved };
}

/** The project as far as it is trusted, and the settings that it and the options give. */
export async function resolveSettings(
  location: Pick<Location, 'repository' | 'home'>,
  base: string | null,
  options: StartOptions,
  defaults = DEFAULT_SETTINGS,
): Promise<Chosen> {
  const { recipe, teammates, cwd } = options;
  const config = configOf(options);

  const usersOwn = recipe?.beginning?.unsaved ?? recipe?.beginning?.origin ?? base;
  const source = { ...options, base: usersOwn, deny: config.deny };
  const trusted = await trustedProject(source, location, options, () => overlay(defaults, config));
  const project = recipe?.adaptProject?.(trusted) ?? trusted;

  const given = overlay(recipe?.settings ?? overlay(defaults, project.config), config);
  const ofTeammates = Array.isArray(teammates) ? teammates.map((one) => one?.model) : [];
  const named = namedAgents([given.model, ...ofTeammates], config);
  const { agents: entries } = project.config;
  const offered = [
    ...Object.keys(entries ?? {}),
    ...agentNames(project.roles.map(({ model }) => model)),
  ];

  const withPrograms = withAgents(withSettingsFiles(given, project), {
    ...{ named, offered, entries, config, cwd },
    root: location.repository.root,
    isAReview: recipe?.job.kind === 'review',
  });
  const { settings, roles } = await chooseModels(withPrograms, project.roles, options);
  return { project: { ...project, roles }, settings, namedAgents: named };
}

/** A role whose agent program is left out keeps the run's model. */
async function withAgentsThatMayRun(
  { project, namedAgents, ...chosen }: Chosen,
  { repository, cluster }: Pick<Location, 'repository' | 'cluster'>,
  options: StartOptions,
): Promise<Pick<Resolved, 'project' | 'settings'>> {
  const circumstances = { ...chosen, project, repository, hasPool: cluster?.hasPool ?? false };
  const settings = await withVettedAgents(circumstances, namedAgents, options);

  const roles = project.roles.map((role) =>
    role.model && objectionTo(role.model, settings) === 'agent'
      ? { ...role, model: undefined }
      : role,
  );
  return { project: { ...project, roles }, settings };
}

async function trustedProject(
  source: ProjectSource,
  location: Pick<Location, 'repository' | 'home'>,
  options: StartOptions,
  usersSettings: () => Settings,
) {
  const { repository } = location;
  const project = await readProject(repository, source);
  for (const warning of project.warnings) options.onWarning?.(warning);

  if (options.trust || isTrusted(location.home, location.repository.commonDir, project)) {
    return project;
  }

  const users = await withCatalogue(usersSettings());
  const mayName = (model: string) => isListedClaude(model) || !objectionTo(model, users);
  const parts = sensitiveParts(project, mayName);
  if (parts.length > 0) {
    options.onWarning?.(
      `This repository asks for what you have not trusted, so the run goes without it, except for caps that are tighter than the defaults. Read it, then run \`partitur trust\` or pass --trust:\n  ${parts.join('\n  ')}`,
    );
  }
  return untrustedPartOf(project, mayName);
}
