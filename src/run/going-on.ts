import { UsageError } from '../../machines/shared/errors.ts';
import { runIs } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { expectedMembers, misfitOf, modelsInUse } from '../../machines/team/programs.ts';
import { describeMisfit } from '../../machines/team/wording.ts';
import { isTrusted } from '../project/trust.ts';
import { frozenOf } from './frozen.ts';
import type { ResumeOptions } from './options.ts';
import type { RunSession } from './session/session.ts';
import { namedAgents, withAgents } from './settings/agent-choice.ts';
import { assertWorkspaceRunsAgents, withVettedAgents } from './settings/agent-vetting.ts';
import { vetResumedModels, withCatalogue, withPricesNow } from './settings/models.ts';
import { assertCommandsCanRun } from './settings/preflight.ts';
import { projectNow } from './settings/project-settings.ts';
import { CHANGE_THE_TEAM } from './settings/resumed-settings.ts';
import { configOf } from './settings/settings.ts';

/** Chooses and vets the agent programs of a run that goes on. Rules and machines may have changed. */
async function withResumedAgents(settings: Settings, session: RunSession, options: ResumeOptions) {
  const { world, location, dependencies } = session;
  const { repository, home, cluster } = location;
  const { cwd, env } = options;
  const config = configOf(options);

  const named = namedAgents(modelsInUse(world, settings), config);
  if (named.length === 0 && !settings.agents) return settings;

  const project = await projectNow(repository, env);
  const entries =
    project && isTrusted(home, repository.commonDir, project) ? project.config.agents : undefined;
  const isAReview = frozenOf(world).job?.kind === 'review';
  const choice = {
    named,
    offered: [],
    entries,
    config,
    root: repository.root,
    isAReview,
    cwd,
  };
  const chosen = await withCatalogue(withAgents(settings, choice));

  const hasPool = cluster?.hasPool ?? false;
  const circumstances = { settings: chosen, project, repository, hasPool };
  const otherwise = runIs(world, 'finished')
    ? '\nTo go on without it, name a model with --model.'
    : `\nTo go on without it, ${CHANGE_THE_TEAM}`;
  const vetted = await withVettedAgents(circumstances, named, options, otherwise);
  assertWorkspaceRunsAgents(vetted, dependencies.workspace, options);

  for (const { member, budget } of expectedMembers(world)) {
    const misfit = misfitOf(world, member, budget, vetted);
    if (misfit) throw new UsageError(`${describeMisfit(misfit)} Resume it as it was.`);
  }
  return vetted;
}

/** The settings with which a stored run goes on. Unless it `callsModels`, it needs no key. */
export async function settingsToGoOn(
  stored: Settings,
  session: RunSession,
  options: ResumeOptions,
  { callsModels = true } = {},
): Promise<Settings> {
  const { location } = session;
  const priced = callsModels ? await withPricesNow(stored, location, options) : stored;
  const settings = await withCatalogue(await withResumedAgents(priced, session, options));

  if (callsModels) vetResumedModels(settings, options);
  await assertCommandsCanRun(location, settings, options.env);
  return settings;
}
