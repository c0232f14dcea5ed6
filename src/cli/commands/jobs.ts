import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import {
  type BatchOptions,
  type BatchTask,
  jobReport,
  messageOf,
  openRun,
  planBatch,
  type ReviewOptions,
  SEVERITIES,
  startBatch,
  startReview,
  UsageError,
} from '../../index.ts';
import { collect, type RunFlags, WHICH_RUN, withJsonFlag, withSettingFlags } from '../flags.ts';
import { follow } from '../follow.ts';
import { type Format, jobText } from '../output/report.ts';
import { indent, jsonText, plain, print } from '../output/text.ts';

type JobFlags = RunFlags & { format: Format };
type ReviewFlags = JobFlags & Pick<ReviewOptions, 'focus' | 'failOn'> & { reviewer?: string[] };
type BatchFlags = JobFlags &
  Pick<BatchOptions, 'each' | 'taskCheck' | 'role' | 'retry'> & { list?: string; dryRun?: boolean };

const LEAD_FLAGS = ['--lead-model', '--plan-reviewer'];
const WRITING_FLAGS = [
  '--team',
  '--check',
  '--setup',
  '--no-check',
  '--no-setup',
  '--env',
  '--forward',
  '--allow',
  '--sandbox',
  '--on-ask',
  '--max-commands',
  '--task-tries',
];

function formatOption(): Option {
  return new Option('--format <format>', "The report's format.")
    .choices(['markdown', 'json'])
    .default('markdown');
}

function jobCommand(program: Command, name: string, needless: string[]): Command {
  const command = withJsonFlag(withSettingFlags(program.command(name)));
  for (const option of command.options) option.hideHelp(needless.includes(option.long ?? ''));

  return command
    .addOption(formatOption())
    .option('--trust', "Trust the repository's settings for this run.");
}

async function linesOf(file: string): Promise<string[]> {
  const content = await (file === '-' ? text(process.stdin) : readFile(file, 'utf8')).catch(
    (error) => {
      throw new UsageError(
        `Cannot read the list ${file} (${messageOf(error)}). Give one path a line.`,
      );
    },
  );
  return content
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter(Boolean);
}

function plannedText({ id, description, check }: BatchTask): string {
  return plain(
    `${id}\n${indent(description.replaceAll('\n\n', '\n'))}${check ? `\n${indent(`Check: ${check}`)}` : ''}\n`,
  );
}

async function review(revisions: string[], flags: ReviewFlags): Promise<void> {
  const range = revisions.join(' ') || undefined;
  const { json, format, trust, reviewer: reviewers, focus, failOn, ...config } = flags;
  await follow({ json, format }, (listeners) =>
    startReview({ range, reviewers, focus, failOn, format, config, trust, ...listeners }),
  );
}

async function batch(template: string | undefined, flags: BatchFlags): Promise<void> {
  const { json, format, dryRun, list, ...rest } = flags;
  const { each, taskCheck, role, retry, includeUnsaved, trust, ...config } = rest;

  const files = list === undefined ? undefined : await linesOf(list);
  const options = { template, each, files, taskCheck, role, retry, includeUnsaved, trust, config };

  if (!dryRun) {
    await follow({ json, format }, (listeners) => startBatch({ ...options, format, ...listeners }));
    return;
  }

  const tasks = await planBatch(options);
  if (json || format === 'json') for (const task of tasks) print(jsonText(task));
  else print(`${tasks.map(plannedText).join('\n')}\nTasks: ${tasks.length}. Nothing was started.`);
}

/** The ready-made jobs. Their report has standard output to itself. */
export function addJobCommands(program: Command): void {
  jobCommand(program, 'review', [...LEAD_FLAGS, ...WRITING_FLAGS])
    .description('Have read-only reviewers report on a change.')
    .argument(
      '[range...]',
      'One commit, or BASE..HEAD. By default, all since HEAD left the default branch.',
    )
    .option(
      '--reviewer <name>',
      'A reviewer: correctness, security, performance, tests or a role. Repeatable.',
      collect,
    )
    .option('--focus <text>', 'What every reviewer should know or look for.')
    .addOption(
      new Option(
        '--fail-on <severity>',
        'Exit with 5 from this severity up. Default: high.',
      ).choices([...SEVERITIES, 'never']),
    )
    .action(review);

  jobCommand(program, 'batch', LEAD_FLAGS)
    .description('Make the same change to many files, one task each.')
    .argument('[template]', 'What to do with each {file}.')
    .option('--each <glob>', 'The files; repeatable, and "!glob" leaves files out.', collect)
    .option('--list <file>', 'The files, one a line; "-" reads standard input.')
    .option('--task-check <command>', 'A command that must pass for each {file}.')
    .option('--role <name>', 'A role in .claude/agents for the workers.')
    .option('--include-unsaved', 'Start from your files as they are now.')
    .option('--retry [run]', 'Take the files that a batch left undone.')
    .option('--dry-run', 'Only print the tasks.')
    .action(batch);

  program
    .command('report')
    .description('Print the report of a review or a batch.')
    .argument('[run]', WHICH_RUN)
    .addOption(formatOption())
    .action(async (id: string | undefined, { format }: { format: Format }) => {
      const run = await openRun({ run: id });
      const report = await jobReport(run);
      if (!report) {
        throw new UsageError(
          `Run ${run.id} is no review or batch. See it with \`partitur status\`.`,
        );
      }

      print(jobText(report, format));
    });
}
