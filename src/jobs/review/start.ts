import { isAgent } from '../../../machines/shared/agents.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import { modelId } from '../../../machines/shared/model-ids.ts';
import { traitsOf } from '../../../machines/shared/prices.ts';
import { FAIL_ON, SEVERITIES } from '../../../machines/shared/review.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { withRootedPaths } from '../../policy/paths.ts';
import type { Project } from '../../project/project.ts';
import { loadRoles } from '../../project/roles.ts';
import { withoutPermissions } from '../../project/settings-trust.ts';
import { isTrusted, sensitiveParts } from '../../project/trust.ts';
import type { JobOptions, StartOptions } from '../../run/options.ts';
import type { Parts } from '../../run/parts.ts';
import type { Run } from '../../run/run.ts';
import { resolveSettings } from '../../run/settings/resolve.ts';
import { DEFAULT_SETTINGS, untrustedPartOf } from '../../run/settings/settings.ts';
import { startRun } from '../../run/start.ts';
import { stateHome } from '../../store/home.ts';
import { findRepository, type Repository } from '../../workspace/git/repository.ts';
import { reviewableDiff } from '../../workspace/git/reviewable.ts';
import { filesAt } from '../../workspace/project-files.ts';
import type { ReportOptions, ReviewJob } from '../job.ts';
import { resolveRange } from './range.ts';
import { CONCERNS, handOut } from './tasks.ts';

export interface ReviewOptions extends JobOptions, ReportOptions {
  /** One commit, or a range as git spells it. By default, from where HEAD left the default branch. */
  range?: string;
  /** Built-in concerns, or roles of the base commit. By default, all built-in ones. */
  reviewers?: string[];
  /** Told to every reviewer. */
  focus?: string;
  /** The least severity that fails the review. By default, `high`. */
  failOn?: ReviewJob['failOn'];
}

/** Set-up, a check or a server would run the code under review. Any reviewer needs the diff. */
function forReading({ config, roles, ...project }: Project): Project {
  const { setup: _setup, check: _check, team: _team, allow: _allow, ...rest } = config;
  // The repository's agent programs are for its teammates, and no reviewer is one.
  const { agents: _agents, model, ...harmless } = rest;

  return {
    ...project,
    ...withoutPermissions(project),
    config: { ...harmless, ...(model && !isAgent(model) && { model }) },
    mcpServers: {},
    roles: roles.map((role) => ({
      ...role,
      tools: role.tools && [...new Set([...role.tools, 'git_read'])],
    })),
  };
}

/** The usual advice, `partitur trust`, would trust the working tree, which may hold the change. */
function trustedForReading(project: Project, repository: Repository, options: JobOptions): Project {
  const reading = forReading(project);
  const home = stateHome(options.env ?? process.env);
  if (options.trust || isTrusted(home, repository.commonDir, project)) return reading;

  const parts = sensitiveParts(reading);
  if (parts.length > 0) {
    options.onWarning?.(
      `The review goes without these settings of the base commit unless you pass --trust:\n  ${parts.join('\n  ')}`,
    );
  }
  return untrustedPartOf(reading);
}

/** What the run's settings say of the diff: which files it may hold, and how long a part may be. */
async function limitsOf(repository: Repository, options: StartOptions, reviewers: string[]) {
  const { env = process.env, base = null } = options;
  const defaults = { ...DEFAULT_SETTINGS, lead: 'program' as const };
  const place = { repository, home: stateHome(env) };
  const { settings, project } = await resolveSettings(place, base, options, defaults);

  const windows = reviewers.map((reviewer) => {
    const role = project.roles.find(({ name }) => name.toLowerCase() === reviewer);
    return traitsOf(role?.model ? modelId(role.model) : settings.model, settings).window;
  });
  return {
    deny: withRootedPaths(settings.deny, repository.root, env.HOME),
    window: Math.min(...windows),
  };
}

/** Starts read-only reviewers on a range of commits. `jobReport` gives their findings. */
export async function startReview(options: ReviewOptions, parts: Parts): Promise<Run> {
  const { range, reviewers = [...CONCERNS.keys()], focus, failOn = FAIL_ON, ...others } = options;
  const { format, ...rest } = others;
  if (![...SEVERITIES, 'never'].includes(failOn)) {
    throw new UsageError(`There is no severity "${failOn}". Use ${listOf(SEVERITIES)} or never.`);
  }

  const repository = await findRepository(options.cwd ?? process.cwd());
  const { base, head } = await resolveRange(repository, range);

  const projectFiles = filesAt(repository, base);
  const roles = (await loadRoles(projectFiles, () => {})).map(({ name }) => name.toLowerCase());
  const known = [...new Set([...CONCERNS.keys(), ...roles])];
  const wanted = [...new Set(reviewers.map((name) => name.toLowerCase()))];

  if (wanted.length === 0 || wanted.some((name) => !known.includes(name))) {
    const unknown = listOf(wanted.filter((name) => !known.includes(name)));
    throw new UsageError(
      `Unknown reviewers: ${unknown}. Name some of these, which include the roles of the base commit: ${listOf(known)}.`,
    );
  }

  const job: ReviewJob = { kind: 'review', base, head, failOn, format };
  const runOptions = (job: ReviewJob, onWarning?: JobOptions['onWarning']): StartOptions => ({
    ...rest,
    onWarning,
    goal: `Review ${base.slice(0, 8)}..${head.slice(0, 8)}`,
    lead: 'program',
    ending: 'automatic',
    base: head,
    projectFiles,
    copyIncludes: false,
    // The recipe decides on trust, for the part of the project that a review uses.
    trust: true,
    recipe: {
      job,
      onlyReads: true,
      adaptProject: (project) => trustedForReading(project, repository, { ...options, onWarning }),
    },
  });

  const { deny, window } = await limitsOf(repository, runOptions(job), wanted);
  const change = await reviewableDiff(repository, base, head, deny);
  if (change.patches.length + change.leftOut.length === 0) {
    throw new UsageError(
      `${range ?? 'HEAD'} changes no file. Commit your work, or name a range such as main..HEAD.`,
    );
  }

  const { handout, ...plan } = handOut({ base, head, change, roles: wanted, focus, window });
  return startRun({ ...runOptions({ ...job, handout }, options.onWarning), ...plan }, parts);
}
