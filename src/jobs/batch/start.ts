import type { BatchFile } from '../../../machines/shared/batch-files.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import { settingsOf } from '../../../machines/shared/select.ts';
import { clip, headline } from '../../../machines/shared/text.ts';
import { loadRoles } from '../../project/roles.ts';
import { type Beginning, chooseBeginning } from '../../run/beginning.ts';
import { frozenOf } from '../../run/frozen.ts';
import type { JobOptions, Recipe } from '../../run/options.ts';
import type { Parts } from '../../run/parts.ts';
import { type NamedProtocol, namedProtocol, recordedFile } from '../../run/protocol/choose.ts';
import type { Run } from '../../run/run.ts';
import { startRun } from '../../run/start.ts';
import { openRun } from '../../run/stored-run.ts';
import { statusOf } from '../../views/status.ts';
import { findRepository, type Repository, requireCommit } from '../../workspace/git/repository.ts';
import { filesOnDisk } from '../../workspace/project-files.ts';
import { type BatchJob, jobOf, type ReportOptions } from '../job.ts';
import { slugger } from '../slugs.ts';
import { ALONE } from '../wording.ts';
import { type Selection, selectFiles } from './files.ts';
import { leftOver } from './retry.ts';
import { fillCommand, fillPrompt, mention } from './template.ts';

export interface BatchOptions extends JobOptions, ReportOptions, Selection {
  /** What to do with each file. `{file}`, `{dir}`, `{name}` and `{stem}` are filled in. */
  template?: string;
  /** A command that must pass for each file, with the same placeholders. */
  taskCheck?: string;
  /** A role of the repository for the workers. */
  role?: string;
  includeUnsaved?: boolean;
  /**
   * Takes the files that a finished batch left undone, and starts from its branch. Its
   * template, settings and protocol hold unless given anew. `true` means the latest run.
   */
  retry?: string | true;
}

export interface BatchTask {
  id: string;
  file: string;
  subject: string;
  description: string;
  check: string | undefined;
}

interface Plan extends Recipe {
  job: BatchJob;
  beginning: Beginning;
  /** Why each task failed in the batch that is retried. */
  failures?: Map<string, string | undefined>;
  protocol?: NamedProtocol;
}

const DEFAULT_WORKERS = 4;
const DEFAULT_ROLE = 'developer';

const BRIEF = `Each of your tasks is one file of a large batch. Others take the other files, so change only yours and what it cannot do without. Edits to other files are shown to the user. If your file needs no change, change nothing and say why in complete_task. If it cannot be done, call fail_task. ${ALONE}`;

async function requireRole({ root }: Repository, role: string): Promise<void> {
  const roles = await loadRoles(filesOnDisk(root), () => {});
  if (roles.some(({ name }) => name.toLowerCase() === role.toLowerCase())) return;

  throw new UsageError(`There is no role "${role}" in .claude/agents. Check its name.`);
}

async function freshPlan(repository: Repository, options: BatchOptions): Promise<Plan> {
  const { template = '', taskCheck = null, role = DEFAULT_ROLE } = options;
  const beginning = await chooseBeginning(repository, options);

  const slugOf = slugger();
  const chosen = await selectFiles(repository, beginning.base, options);
  const files = chosen.map((file) => ({ task: slugOf(file), file }));

  return { job: { kind: 'batch', template, taskCheck, role, files }, beginning };
}

async function retryPlan(
  repository: Repository,
  options: BatchOptions,
  parts: Parts,
): Promise<Plan> {
  const { retry, cwd, env, each = [], files = [], includeUnsaved } = options;
  if (each.length + files.length > 0 || includeUnsaved) {
    throw new UsageError('A retry takes its files from the earlier batch. Name no others.');
  }

  const earlier = await openRun({ cwd, env, run: retry === true ? undefined : retry }, parts);
  const { world, tally } = await earlier.read();
  const job = jobOf(world);
  const { beginning } = frozenOf(world);
  const { outcome, branch, tasks } = statusOf(world, tally);

  if (job?.kind !== 'batch') {
    throw new UsageError(`Run ${earlier.id} is no batch. \`partitur runs\` lists the others.`, {
      code: 'REFUSED',
    });
  }
  if (!outcome) {
    throw new UsageError(
      `Batch ${earlier.id} is not finished. Go on with \`partitur resume\`, or end it with \`partitur stop\`.`,
      { code: 'REFUSED' },
    );
  }

  const { failures, ...left } = leftOver(job, world, tasks);
  if (left.files.length === 0) {
    throw new UsageError(`Batch ${earlier.id} left no file undone, so there is nothing to retry.`, {
      code: 'REFUSED',
    });
  }

  const { template = job.template, taskCheck = job.taskCheck, role = job.role } = options;

  return {
    job: { kind: 'batch', template, taskCheck, role, ...left },
    beginning: { ...beginning, base: await requireCommit(repository, `refs/heads/${branch}`) },
    settings: { ...settingsOf(world), ending: 'automatic', attended: options.attended ?? false },
    failures,
    protocol: namedProtocol(options) ?? (await recordedFile(repository.root, world)),
  };
}

async function planOf(options: BatchOptions, parts: Parts): Promise<Plan> {
  const repository = await findRepository(options.cwd ?? process.cwd());
  if (options.role) await requireRole(repository, options.role);

  const plan = await (options.retry ? retryPlan : freshPlan)(repository, options, parts);
  if (!plan.job.template.trim()) {
    throw new UsageError('A batch needs a template. Say what to do with each {file}.');
  }
  return plan;
}

function tasksOf({ job: { files, template, taskCheck }, failures }: Plan): BatchTask[] {
  const [opening = ''] = template.trim().split('\n');

  return files.map(({ task, file }) => {
    const failure = failures?.get(task);
    const subject = opening.includes('{file}') ? opening : `{file}: ${opening}`;
    const description = [
      fillPrompt(template.trim(), file),
      `Your file: ${mention(file)}`,
      ...(failure ? [`An earlier batch failed here: ${clip(failure, 4_000)}`] : []),
    ];

    return {
      id: task,
      file,
      subject: headline(fillPrompt(subject, file), 200),
      description: description.join('\n\n'),
      check: taskCheck ? fillCommand(taskCheck, file) : undefined,
    };
  });
}

/** What an earlier batch finished is held to the task check too, since landing a retry lands both. */
function batchFilesOf({ files, done = [], taskCheck }: BatchJob): BatchFile[] {
  return [...done.map(({ file }) => ({ file, task: null })), ...files].map((one) => ({
    ...one,
    check: taskCheck ? fillCommand(taskCheck, one.file) : null,
  }));
}

/** The tasks that `startBatch` would create. It needs no key and starts nothing. */
export async function planBatch(options: BatchOptions, parts: Parts): Promise<BatchTask[]> {
  return tasksOf(await planOf(options, parts));
}

/** Starts one task a file, each in a fresh context, with no model spent on planning. */
export async function startBatch(options: BatchOptions, parts: Parts): Promise<Run> {
  const plan = await planOf(options, parts);
  const { settings } = plan;
  const job = { ...plan.job, format: options.format };
  const workers = Math.min(
    job.files.length,
    options.config?.team ?? (settings?.team || DEFAULT_WORKERS),
  );

  return startRun(
    {
      ...options,
      goal: job.template,
      protocol: plan.protocol ?? options.protocol,
      base: options.retry ? plan.beginning.base : undefined,
      config: { ...options.config, team: workers },
      lead: 'program',
      ending: 'automatic',
      tasks: tasksOf(plan).map(({ file, ...task }) => ({ ...task, may_change: [file] })),
      teammates: Array.from({ length: workers }, (_, index) => ({
        name: `worker${index + 1}`,
        role: job.role,
        fresh_context: true,
        prompt: BRIEF,
      })),
      recipe: { ...plan, job, batchFiles: batchFilesOf(job) },
    },
    parts,
  );
}
