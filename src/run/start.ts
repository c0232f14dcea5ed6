import { genesis } from '../../machines/protocol.ts';
import { keep } from '../../machines/vocabulary/outbox.ts';
import type { Settings } from '../../machines/vocabulary/settings.ts';
import { byteLength } from '../../machines/vocabulary/text.ts';
import { UsageError } from '../errors.ts';
import { chooseBeginning } from '../jobs/beginning.ts';
import { describeStart, preflight } from '../jobs/preflight.ts';
import { leadPrompt } from '../model/prompts/lead.ts';
import { subagentPrompt, teammatePrompt } from '../model/prompts/teammate.ts';
import { configSchema } from '../project/config.ts';
import { type Commands, detectCommands } from '../project/detect-commands.ts';
import { filesOnDisk, type ProjectFiles } from '../project/files.ts';
import { loadProject, type Project } from '../project/project.ts';
import { checked } from '../project/reading.ts';
import { isTrusted, sensitiveParts, withoutSensitiveParts } from '../project/trust.ts';
import { newRunId } from '../store/home.ts';
import { text } from '../tools/schemas.ts';
import { assertSupported } from '../workspace/git/repository.ts';
import { assertModelIsReachable, type Equipment, equip } from './equipment.ts';
import { type Frozen, freeze } from './frozen.ts';
import { type Location, locate } from './location.ts';
import type { StartOptions } from './options.ts';
import { planRequests } from './requests.ts';
import { Run } from './run.ts';
import { DEFAULT_SETTINGS, overlay, tighterCaps } from './settings.ts';
import { RunState } from './state.ts';
import { warmWorktrees } from './worktrees.ts';

/** Starts a run on the repository that holds `cwd`. Resolves once its first commit is synced. */
export async function startRun(options: StartOptions): Promise<Run> {
  const { lead = 'model', ending = lead === 'model' ? 'automatic' : 'manual' } = options;
  const config = checked('the settings', configSchema, options.config ?? {});
  const goal = options.goal === undefined ? '' : checked('the goal', text, options.goal);
  if (!goal && lead === 'model' && ending === 'automatic') {
    throw new UsageError('A run needs a goal. Say what the team should do.');
  }

  const location = await locate(options, newRunId);
  const { id, repository } = location;
  assertModelIsReachable(options);

  const files = options.projectFiles ?? filesOnDisk(repository.root);
  const { recipe } = options;
  const beginning = recipe?.beginning ?? (await chooseBeginning(repository, options));
  const { base } = beginning;
  const [trusted, detected] = await Promise.all([
    trustedProject(files, location, options),
    detectCommands(files),
    assertSupported(repository, base),
  ]);

  const project = recipe?.adaptProject?.(trusted) ?? trusted;
  const defaults = { ...DEFAULT_SETTINGS, lead, ending, attended: options.attended ?? false };
  const settings = overlay(recipe?.settings ?? overlay(defaults, project.config), config);
  preflight(location.home, repository, settings);

  const { copyIncludes = true } = options;
  const fixed = { mcpServers: project.mcpServers, copyIncludes, beginning, job: recipe?.job };

  const journal = await location.store.acquire();
  const state = await RunState.read(journal.read());
  const equipment = await equip(location, journal, settings, fixed, options).catch(
    async (error) => {
      await journal.close();
      throw error;
    },
  );

  const run = new Run({ location, journal, state, equipment, options });
  try {
    const profiles = profilesOf(project, settings, detected, equipment);
    const plan = planRequests(state.world, options, (text) => run.mask(text));
    const causes = [
      freeze({ ...fixed, profiles }),
      keep(
        'prefix',
        Math.max(...Object.values(profiles).map((one) => byteLength(JSON.stringify(one)))),
      ),
      ...project.roles.map(({ name, description: _, ...role }) =>
        keep('role', role, name.toLowerCase()),
      ),
      ...genesis({ id, branch: run.branch, base }, run.mask(goal), settings),
      ...plan,
    ];

    if (plan.length > 0) run.rehearse(causes);
    await run.start(causes);
  } catch (error) {
    await run.leave().catch(() => {});
    throw error;
  }

  warmWorktrees(run, equipment.workspace);
  // A person who attends has been shown all this by `previewRun`.
  if (!options.base && !options.attended)
    void describeStart(repository, { ...options, settings, detected });
  return run;
}

export async function trustedProject(
  files: ProjectFiles,
  location: Location,
  options: StartOptions,
) {
  const project = await loadProject(files);
  for (const warning of project.warnings) options.onWarning?.(warning);

  if (options.trust || isTrusted(location.home, location.repository.commonDir, project))
    return project;

  options.onWarning?.(
    `This repository asks for what you have not trusted, so the run goes without it. Read it, then run \`partitur trust\` or pass --trust:\n  ${sensitiveParts(project).join('\n  ')}`,
  );
  const harmless = withoutSensitiveParts(project);
  return { ...harmless, config: { ...harmless.config, ...tighterCaps(project.config) } };
}

function profilesOf(
  project: Project,
  settings: Settings,
  detected: Commands,
  { toolbox, workspace }: Equipment,
): Frozen['profiles'] {
  const instructions = workspace.mask(project.instructions);
  const profile = (name: keyof Frozen['profiles'], system: string) => ({
    system,
    tools: toolbox.offeredTo(name),
  });

  return {
    lead: profile('lead', workspace.mask(leadPrompt(project, settings, detected))),
    teammate: profile('teammate', teammatePrompt(instructions, 'write')),
    reader: profile('reader', teammatePrompt(instructions, 'read')),
    subagent: profile('subagent', subagentPrompt(instructions)),
  };
}
