import { firstDirectives } from '../../machines/protocol.ts';
import { keep } from '../../machines/shared/outbox.ts';
import { byteLength, listOf } from '../../machines/shared/text.ts';
import type { Cause } from '../kernel/record.ts';
import { leadPrompt } from '../model/prompts/lead.ts';
import { reviewerPrompt } from '../model/prompts/reviewer.ts';
import { subagentPrompt, surroundings, teammatePrompt } from '../model/prompts/teammate.ts';
import { FORMAT_VERSION } from '../store/migrations/index.ts';
import { describeCommands } from './default-commands.ts';
import { preloadModel, type RunDependencies } from './dependencies.ts';
import { type Frozen, freeze } from './frozen.ts';
import { noteRepository } from './moved.ts';
import { openSession } from './open.ts';
import type { StartOptions } from './options.ts';
import type { Parts } from './parts.ts';
import { noteProtocol } from './protocol/choose.ts';
import { planRequests } from './requests.ts';
import { type ResolvedOptions, resolveOptions } from './resolve.ts';
import { Run } from './run.ts';
import type { RunSession } from './session.ts';
import { warmWorktrees } from './worktrees.ts';

/** Resolves the options, opens a session, and begins the run with its first record. */
export async function startRun(options: StartOptions, parts: Parts): Promise<Run> {
  preloadModel(options);
  const resolved = await resolveOptions(options, parts);

  // A person who leads the run has been shown all this by `previewRun`.
  const warnings = options.attended && options.ending === 'manual' ? [] : describeStart(resolved, options);
  for (const warning of warnings) options.onWarning?.(warning);

  const { session } = await openSession(resolved.location, options, () => resolved);
  const run = new Run(session, options);

  await session.orLeave(() => begin(session, resolved, options));
  warmWorktrees(run, session.dependencies.workspace);
  return run;
}

async function begin(session: RunSession, resolved: ResolvedOptions, options: StartOptions) {
  const plan = planRequests(session.world, options, session.mask);
  const causes = [...firstCauses(resolved, session), ...plan];

  if (plan.length > 0) session.rehearse(causes);
  noteRepository(resolved.location);
  await session.start(causes);
}

/** Tells the user of commands that they did not name, and of edits that are left out. */
function describeStart(
  { settings, detection, unsaved }: ResolvedOptions,
  { recipe }: StartOptions,
): string[] {
  const lines = recipe?.onlyReads ? [] : describeCommands(settings, detection);
  if (unsaved.length === 0) return lines;

  return [
    ...lines,
    `The run starts without your unsaved edits to: ${listOf(unsaved, 10)}. --include-unsaved would take them along.`,
  ];
}

/** All that a later owner must find in the first record, and the actors that every run has. */
function firstCauses(
  resolved: ResolvedOptions,
  { dependencies, mask, world }: RunSession,
): Cause[] {
  const { location, goal, settings, project, fixed, protocol } = resolved;
  const profiles = profilesOf(resolved, dependencies);
  const sizes = Object.values(profiles).map((profile) => byteLength(JSON.stringify(profile)));
  const run = { id: location.id, branch: dependencies.branch.name, base: fixed.beginning.base };

  return [
    freeze({ ...fixed, profiles }),
    ...noteProtocol(protocol, world),
    keep('rules', { version: FORMAT_VERSION, lead: '', teammate: '' }),
    keep('prefix', Math.max(...sizes)),
    ...project.roles.map(({ name, description: _, ...role }) =>
      keep('role', role, name.toLowerCase()),
    ),
    ...firstDirectives(run, mask(goal), settings, protocol.definition),
  ];
}

function profilesOf(
  { project, settings, detection, unsaved, location }: ResolvedOptions,
  { toolbox, workspace }: RunDependencies,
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
    reviewer: profile('reviewer', reviewerPrompt(instructions)),
  };
}
