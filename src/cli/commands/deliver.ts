import type { Command } from 'commander';
import {
  type CleanOptions,
  cleanDownloads,
  cleanRun,
  diffRun,
  exportRun,
  importRun,
  listRuns,
  UsageError,
} from '../../index.ts';
import { land, pullRequest, withLandFlags, withPullRequestFlags } from '../delivery.ts';
import { WHICH_RUN } from '../flags.ts';
import { plain, print } from '../output/text.ts';

async function clean(
  run: string | undefined,
  { all, ...flags }: CleanOptions & { all?: boolean },
): Promise<void> {
  if (all && run !== undefined) throw new UsageError('Name a run or give --all, not both.');

  const stopped = async () => (await listRuns()).filter(({ live }) => !live).map((one) => one.run);
  const stuck = new Set<string>();
  let count = 0;

  for (const id of all ? await stopped() : [run]) {
    const { removed, kept, ...rest } = await cleanRun({ run: id, ...flags });
    for (const path of rest.stuck ?? []) stuck.add(path);
    count += removed.length + kept.length;

    for (const path of removed) {
      print(plain(`${flags.dryRun ? 'Would remove' : 'Removed'} ${path}`));
    }
    for (const { path, reason } of kept) {
      print(plain(`Kept ${path} (${reason}). --discard removes it.`));
    }
    if (kept.length > 0 && !flags.dryRun) process.exitCode = 1;
  }
  const downloads = all && (await cleanDownloads(flags));
  if (downloads)
    print(plain(`${flags.dryRun ? 'Would remove' : 'Removed'} the downloads in ${downloads}`));
  else if (count === 0) print('There are no worktrees to remove.');

  for (const path of stuck) {
    print(plain(`An earlier clean could not delete ${path}. Run \`rm -rf\` on it to see why.`));
  }
}

/** Commands that take a run's result, or the run itself, somewhere else. */
export function addDeliveryCommands(program: Command): void {
  const onRun = (name: string, description: string) =>
    program.command(name).description(description).argument('[run]', WHICH_RUN);

  onRun('diff', 'Show what the team changed.')
    .option('--stat', 'Only list the changed files.')
    .action(async (run: string | undefined, { stat }: { stat?: boolean }) => {
      // A pipe gets the exact bytes, which `git apply` needs.
      const patch = await diffRun({ run, stat });
      process.stdout.write(process.stdout.isTTY ? plain(patch.toString()) : patch);
    });

  withLandFlags(
    onRun('land', "Merge a run's branch into yours, after checking the result."),
  ).action(async (run: string | undefined, flags) => {
    if (!(await land({ ...flags, run }))) process.exitCode = 1;
  });

  withPullRequestFlags(
    onRun('pr', "Push a run's branch, and open or update its pull request."),
  ).action(async (run: string | undefined, flags) => {
    if (!(await pullRequest({ ...flags, run }))) process.exitCode = 1;
  });

  onRun('clean', 'Remove worktrees that hold no unsaved work. Branches stay.')
    .option('--all', "Clean every run that is not live, and remove set-up's downloads.")
    .option('--dry-run', 'Only say what would be removed.')
    .option('--discard', 'Also remove worktrees with files that are saved nowhere.')
    .action(clean);

  program
    .command('export')
    .description('Write a run to one file, work in progress included.')
    .argument('<file>', 'The file to write.')
    .argument('[run]', WHICH_RUN)
    .action(async (file: string, run: string | undefined) => {
      print(plain(`Exported run ${(await exportRun({ file, run })).id} to ${file}.`));
    });

  program
    .command('import')
    .description('Bring an exported run into this clone.')
    .argument('<file>', 'A file that `partitur export` wrote.')
    .option('--trust', 'Confirm that the file is yours. An imported run can run commands as you.')
    .action(async (file: string, { trust }: { trust?: boolean }) => {
      const { id } = await importRun({ file, trust });
      print(`Imported run ${id}. \`partitur status ${id}\` shows where it stands.`);
    });
}
