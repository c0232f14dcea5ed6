import { firstDirectives } from '../../machines/protocol.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { keep } from '../../machines/shared/outbox.ts';
import { listOf } from '../../machines/shared/text.ts';
import { keepBatchFiles } from '../../machines/task/own-file.ts';
import type { Cause } from '../kernel/record.ts';
import { checked } from '../project/reading.ts';
import { newRunId } from '../store/home.ts';
import { text } from '../tools/schemas.ts';
import { recentSubjects } from '../workspace/git/commits.ts';
import { chooseBeginning } from './beginning.ts';
import { type Location, locate } from './location/location.ts';
import { noteRepository } from './location/moved.ts';
import type { StartOptions } from './options.ts';
import type { Parts } from './parts.ts';
import { fixPrompts } from './prompts.ts';
import { noteProtocol } from './protocol/choose.ts';
import { planRequests } from './requests.ts';
import { Run } from './run.ts';
import { openSession, type SessionSetup } from './session/open.ts';
import type { RunSession } from './session/session.ts';
import { assertWorkspaceRunsAgents } from './settings/agent-vetting.ts';
import { describeCommands } from './settings/default-commands.ts';
import { assertModelIsReachable, preloadModel } from './settings/model-access.ts';
import { type Resolved, resolveAt } from './settings/resolve.ts';
import { DEFAULT_SETTINGS } from './settings/settings.ts';
import { warmWorktrees } from './worktrees.ts';

/** What a new run will be. */
interface ResolvedOptions extends Resolved, SessionSetup {
  location: Location;
  goal: string;
}

/** Reads the options and the repository, and refuses a run that could not work, before any spend. */
async function resolveOptions(options: StartOptions, parts: Parts): Promise<ResolvedOptions> {
  const { lead = 'model', ending = lead === 'model' ? 'automatic' : 'manual' } = options;
  const { recipe, attended = false, copyIncludes = true } = options;

  const goal = options.goal === undefined ? '' : checked('the goal', text, options.goal);
  if (!goal && lead === 'model' && ending === 'automatic') {
    throw new UsageError('A run needs a goal. Say what the team should do.');
  }

  const location = await locate(options, parts, () => options.id ?? newRunId());
  const beginning = recipe?.beginning ?? (await chooseBeginning(location.repository, options));
  const defaults = { ...DEFAULT_SETTINGS, lead, ending, attended };
  const resolved = await resolveAt(location, beginning.base, options, defaults);
  assertModelIsReachable(options, resolved.settings);

  const fixed = {
    mcpServers: resolved.project.mcpServers,
    userRules: resolved.project.userRules,
    copyIncludes,
    beginning,
    job: recipe?.job,
  };
  return { ...resolved, location, goal, fixed };
}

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

/** `subjects` are those of the latest commits, whose style teammates follow. */
type NewRun = ResolvedOptions & { subjects: string[] };

async function begin(session: RunSession, resolved: NewRun, options: StartOptions) {
  assertWorkspaceRunsAgents(resolved.settings, session.dependencies.workspace, options);
  const plan = planRequests(session.world, options, session.mask);
  const files = keepBatchFiles(options.recipe?.batchFiles);
  const causes = [...files, ...firstCauses(resolved, session), ...plan];

  if (plan.length > 0) session.assertAccepted(causes);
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
function firstCauses(resolved: NewRun, { dependencies, mask, world }: RunSession): Cause[] {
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
