import { genesis } from '../../machines/protocol.ts';
import { keep } from '../../machines/vocabulary/outbox.ts';
import { byteLength, listOf } from '../../machines/vocabulary/text.ts';
import type { Cause } from '../kernel/commit.ts';
import { leadPrompt } from '../model/prompts/lead.ts';
import { subagentPrompt, surroundings, teammatePrompt } from '../model/prompts/teammate.ts';
import { FORMAT_VERSION } from '../store/migrations/index.ts';
import { describeCommands } from './default-commands.ts';
import { type Equipment, equip, preloadModel } from './equipment.ts';
import { type Frozen, freeze } from './frozen.ts';
import { noteRepository } from './moved.ts';
import type { StartOptions } from './options.ts';
import { Owner } from './owner.ts';
import { planRequests } from './requests.ts';
import { Run } from './run.ts';
import { RunState } from './state.ts';
import { settleTerms, type Terms } from './terms.ts';
import { warmWorktrees } from './worktrees.ts';

/** Starts a run on the repository that holds `cwd`. Resolves once its first commit is synced. */
export async function startRun(options: StartOptions): Promise<Run> {
  preloadModel(options);
  const terms = await settleTerms(options);
  const { location, settings, fixed } = terms;
  // A person who attends has been shown all this by `previewRun`.
  if (!options.attended) for (const line of describeStart(terms)) options.onWarning?.(line);

  const journal = await location.store.acquire();
  const state = await RunState.read(journal.read());
  const equipment = await equip(
    location,
    journal,
    state.settingsFrom(settings),
    fixed,
    options,
  ).catch(async (error) => {
    await journal.close();
    throw error;
  });

  const owner = new Owner({
    location,
    journal,
    state,
    equipment,
    stayOpen: options.stayOpen ?? false,
  });
  const run = new Run(owner, options);

  try {
    const plan = planRequests(owner.world, options, owner.mask);
    const causes = [...firstCauses(terms, owner), ...plan];

    if (plan.length > 0) owner.rehearse(causes);
    noteRepository(location);
    await owner.start(causes);
  } catch (error) {
    await owner.leave().catch(() => {});
    throw error;
  }

  warmWorktrees(run, equipment.workspace);
  return run;
}

/** Tells the user of commands that they did not name, and of edits that are left out. */
function describeStart({ settings, detection, unsaved, fixed }: Terms): string[] {
  const lines = fixed.job?.kind === 'review' ? [] : describeCommands(settings, detection);
  if (unsaved.length === 0) return lines;

  return [
    ...lines,
    `The run starts without your unsaved edits to: ${listOf(unsaved, 10)}. --include-unsaved would take them along.`,
  ];
}

/** All that a later owner must find in the first commit, and the actors that every run has. */
function firstCauses(terms: Terms, { equipment, mask }: Owner): Cause[] {
  const { location, goal, settings, project, fixed } = terms;
  const profiles = profilesOf(terms, equipment);
  const sizes = Object.values(profiles).map((profile) => byteLength(JSON.stringify(profile)));
  const run = { id: location.id, branch: equipment.branch.name, base: fixed.beginning.base };

  return [
    freeze({ ...fixed, profiles }),
    keep('rules', { version: FORMAT_VERSION, lead: '', teammate: '' }),
    keep('prefix', Math.max(...sizes)),
    ...project.roles.map(({ name, description: _, ...role }) =>
      keep('role', role, name.toLowerCase()),
    ),
    ...genesis(run, mask(goal), settings),
  ];
}

function profilesOf(
  { project, settings, detection, unsaved, location }: Terms,
  { toolbox, workspace }: Equipment,
): Frozen['profiles'] {
  const instructions = workspace.mask(project.instructions);
  const start = { settings, detection, unsaved, folder: location.repository.folder };
  const commands = workspace.mask(surroundings(start));
  const profile = (name: keyof Frozen['profiles'], system: string) => ({
    system,
    tools: toolbox.offeredTo(name),
  });

  return {
    lead: profile('lead', workspace.mask(leadPrompt(project, start))),
    teammate: profile('teammate', teammatePrompt(instructions, 'write', commands)),
    reader: profile('reader', teammatePrompt(instructions, 'read')),
    subagent: profile('subagent', subagentPrompt(instructions)),
  };
}
