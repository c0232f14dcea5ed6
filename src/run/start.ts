import { genesis } from '../../machines/protocol.ts';
import { keep } from '../../machines/vocabulary/outbox.ts';
import { byteLength } from '../../machines/vocabulary/text.ts';
import type { Cause } from '../kernel/commit.ts';
import { leadPrompt } from '../model/prompts/lead.ts';
import { subagentPrompt, teammatePrompt } from '../model/prompts/teammate.ts';
import { type Equipment, equip, preloadModel } from './equipment.ts';
import { type Frozen, freeze } from './frozen.ts';
import type { StartOptions } from './options.ts';
import { Owner } from './owner.ts';
import { describeStart } from './preflight.ts';
import { planRequests } from './requests.ts';
import { Run } from './run.ts';
import { RunState } from './state.ts';
import { settleTerms, type Terms } from './terms.ts';
import { warmWorktrees } from './worktrees.ts';

/** Starts a run on the repository that holds `cwd`. Resolves once its first commit is synced. */
export async function startRun(options: StartOptions): Promise<Run> {
  preloadModel(options);
  const terms = await settleTerms(options);
  const { location, settings, fixed, detected } = terms;

  const journal = await location.store.acquire();
  const state = await RunState.read(journal.read());
  const equipment = await equip(location, journal, settings, fixed, options).catch(
    async (error) => {
      await journal.close();
      throw error;
    },
  );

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
    await owner.start(causes);
  } catch (error) {
    await owner.leave().catch(() => {});
    throw error;
  }

  warmWorktrees(run, equipment.workspace);
  // A person who attends has been shown all this by `previewRun`.
  if (!options.base && !options.attended) {
    void describeStart(location.repository, { ...options, settings, detected });
  }
  return run;
}

/** All that a later owner must find in the first commit, and the actors that every run has. */
function firstCauses(terms: Terms, { equipment, mask }: Owner): Cause[] {
  const { location, goal, settings, project, fixed } = terms;
  const profiles = profilesOf(terms, equipment);
  const sizes = Object.values(profiles).map((profile) => byteLength(JSON.stringify(profile)));
  const run = { id: location.id, branch: equipment.branch.name, base: fixed.beginning.base };

  return [
    freeze({ ...fixed, profiles }),
    keep('prefix', Math.max(...sizes)),
    ...project.roles.map(({ name, description: _, ...role }) =>
      keep('role', role, name.toLowerCase()),
    ),
    ...genesis(run, mask(goal), settings),
  ];
}

function profilesOf(
  { project, settings, detected }: Terms,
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
