import { firstDirectives } from '../../machines/protocol.ts';
import { keep } from '../../machines/shared/outbox.ts';
import { listOf } from '../../machines/shared/text.ts';
import { keepBatchFiles } from '../../machines/task/own-file.ts';
import type { Cause } from '../kernel/record.ts';
import { recentSubjects } from '../workspace/git/commits.ts';
import { assertWorkspaceRunsAgents } from './agent-vetting.ts';
import { describeCommands } from './default-commands.ts';
import { preloadModel } from './dependencies.ts';
import { noteRepository } from './moved.ts';
import { openSession } from './open.ts';
import type { StartOptions } from './options.ts';
import type { Parts } from './parts.ts';
import { fixPrompts } from './prompts.ts';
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
  const warnings =
    options.attended && options.ending === 'manual' ? [] : describeStart(resolved, options);
  for (const warning of warnings) options.onWarning?.(warning);

  const subjects = await recentSubjects(
    resolved.location.repository,
    resolved.fixed.beginning.base,
  );
  const { session } = await openSession(resolved.location, options, () => resolved);
  const run = new Run(session, options);

  await session.orLeave(() => begin(session, { ...resolved, subjects }, options));
  warmWorktrees(run, session.dependencies.workspace);
  return run;
}

type Outset = ResolvedOptions & { subjects: string[] };

async function begin(session: RunSession, resolved: Outset, options: StartOptions) {
  assertWorkspaceRunsAgents(resolved.settings, session.dependencies.workspace, options);
  const plan = planRequests(session.world, options, session.mask);
  const files = keepBatchFiles(options.recipe?.batchFiles);
  const causes = [...files, ...firstCauses(resolved, session), ...plan];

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
function firstCauses(resolved: Outset, { dependencies, mask, world }: RunSession): Cause[] {
  const { location, goal, settings, project, fixed, protocol } = resolved;
  const start = { ...resolved, folder: location.repository.folder };
  const run = { id: location.id, branch: dependencies.branch.name, base: fixed.beginning.base };

  return [
    ...fixPrompts(fixed, project, start, dependencies),
    ...noteProtocol(protocol, world),
    ...project.roles.map(({ name, description: _, ...role }) =>
      keep('role', role, name.toLowerCase()),
    ),
    ...firstDirectives(run, mask(goal), settings, protocol.definition),
  ];
}
