import type { Command } from 'commander';
import {
  type DeleteOptions,
  type Deletion,
  type Diagnosis,
  deleteRuns,
  doctor,
  headline,
  isDone,
  listRuns,
  type RunSummary,
  trustProject,
} from '../../index.ts';
import { type RunFlags, withBaseFlags, withSettingFlags } from '../flags.ts';
import {
  type Colour,
  indent,
  jsonText,
  money,
  paint,
  plain,
  print,
  table,
} from '../output/text.ts';
import { SIGNALS } from '../signals.ts';

const COLOURS: Record<Diagnosis['verdict'], Colour> = {
  ok: 'green',
  warning: 'yellow',
  failure: 'red',
};

function diagnosisLine({ name, verdict, detail }: Diagnosis): string {
  const text = indent(plain(detail), ' '.repeat(19)).trimStart();
  return `${paint(COLOURS[verdict], verdict.padEnd(8))} ${name.padEnd(9)} ${text}`;
}

function runRow(summary: RunSummary): string[] {
  if ('error' in summary) {
    return [summary.run, '', 'unreadable', '', '', headline(summary.error, 200)];
  }

  const { started, outcome, state, tasks, cost_usd, goal } = summary.status;
  const done = tasks.filter(isDone).length;
  const standing = outcome ?? (summary.live || state === 'paused' ? state : 'interrupted');
  const when = started
    ? new Date(started).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' })
    : '';

  return [
    summary.run,
    when,
    standing,
    `${done}/${tasks.length}`,
    money(cost_usd),
    headline(goal, 60),
  ];
}

function runTable(runs: RunSummary[]): string {
  const heading = ['RUN', 'STARTED', 'STATE', 'TASKS', 'COST', 'GOAL'];
  const owners = runs.map((summary) => {
    const names = ('status' in summary && summary.status.hosts?.owners) || [];
    return [...names, ...(summary.own ? [] : ['(another clone)'])].join(' ');
  });
  const rows = [heading, ...runs.map(runRow)];

  // Only a cluster's runs have owners to tell apart.
  if (!owners.some(Boolean)) return table(rows);
  return table(rows.map((row, index) => row.toSpliced(-1, 0, owners[index - 1] ?? 'OWNERS')));
}

async function runDelete(run: string | undefined, flags: DeleteOptions): Promise<void> {
  const onRun = ({ run, deleted, unsaved, error }: Deletion) => {
    if (deleted) return print(`${flags.dryRun ? 'Would delete' : 'Deleted'} ${run}.`);

    const reason =
      error ??
      `It has work that is saved nowhere else. --discard deletes that too.\n${indent(unsaved.join('\n'))}`;
    console.error(plain(`${flags.dryRun ? 'Would keep' : 'Kept'} ${run}. ${reason}`));
    if (!flags.dryRun) process.exitCode = 1;
  };

  const results = await deleteRuns({ ...flags, run, onRun });
  if (results.length === 0) print(plain(`Nothing is older than ${flags.olderThan}.`));
}

type DoctorFlags = Omit<RunFlags, 'check'> & { check?: string | true; probe?: boolean };

async function runDoctor({ check, probe, json, trust, includeUnsaved, ...flags }: DoctorFlags) {
  // A signal ends the commands, so that the worktree can be removed.
  const stop = new AbortController();
  if (check) for (const name of SIGNALS) process.once(name, () => stop.abort());

  const diagnoses = await doctor({
    ...{ probe, trust, includeUnsaved, signal: stop.signal },
    check: check !== undefined,
    config: { ...flags, check: check === true ? undefined : check },
    onCheck: (commands) => console.error(plain(`Running ${commands.join(', then ')}`)),
  });

  print(json ? jsonText(diagnoses) : diagnoses.map(diagnosisLine).join('\n'));
  if (diagnoses.some(({ verdict }) => verdict === 'failure')) process.exitCode = 1;
}

/** Commands about the repository, and no one run. */
export function addProjectCommands(program: Command): void {
  program
    .command('runs')
    .description("List this repository's runs, newest first.")
    .option('--json', 'Print JSON Lines.')
    .action(async ({ json }: { json?: boolean }) => {
      const runs = await listRuns();

      if (json) {
        for (const run of runs) print(jsonText(run));
      } else if (runs.length === 0) {
        print('This repository has no runs.');
      } else {
        print(runTable(runs));
      }
    });

  program
    .command('delete')
    .description("Remove a run's journal, worktrees, branch and refs, wherever they are.")
    .argument('[run]', "A run's id, or the start of one. Needed unless you give --older-than.")
    .option(
      '--older-than <duration>',
      'Delete each run in which nothing has happened for this long.',
    )
    .option('--any-owner', "With --older-than, also delete other clones' runs in a cluster.")
    .option('--discard', 'Also delete work that is saved nowhere else.')
    .option('--dry-run', 'Only say what would be deleted.')
    .action(runDelete);

  const doctorCommand = program
    .command('doctor')
    .description('Check that this machine and repository have all that a run needs.')
    .option('--check [command]', 'Also run the set-up and the check as a run would, with no model.')
    .option('--probe', 'Also make one small, real call to each model.')
    .option('--json', 'Print one JSON array.');
  withSettingFlags(withBaseFlags(doctorCommand), [
    ...(['model', 'leadModel', 'agents', 'ownSignIn', 'setup', 'noSetup'] as const),
    ...(['allow', 'deny', 'sandbox', 'env', 'forward'] as const),
  ]).action(runDoctor);

  program
    .command('trust')
    .description("Let the repository's settings run commands, as they are now; doctor shows them.")
    .action(async () => {
      const { parts } = await trustProject();
      print(
        parts.length > 0
          ? `Trusted, until any of it changes:\n${indent(parts.join('\n'))}`
          : 'Nothing in this repository needs trust.',
      );
    });
}
