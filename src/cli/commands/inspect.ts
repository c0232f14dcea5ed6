import { type Command, Option } from 'commander';
import { openRun } from '../../index.ts';
import { WHICH_RUN } from '../flags.ts';
import { LOG_FORMATS, printLog } from '../log.ts';
import { statusText } from '../output/report.ts';
import { jsonText, print } from '../output/text.ts';
import { whereaboutsOf } from '../output/whereabouts.ts';

/** Commands that only read. They work on a live, a dead and a finished run. */
export function addInspectCommands(program: Command): void {
  program
    .command('status')
    .description('Show the team, the board, open requests and spend.')
    .argument('[run]', WHICH_RUN)
    .option('--json', 'Print one JSON object.')
    .action(async (id: string | undefined, { json }: { json?: boolean }) => {
      const run = await openRun({ run: id });
      const [status, owner] = await Promise.all([run.status(), run.owner()]);

      const live = owner !== undefined;
      print(
        json
          ? jsonText({ ...status, live })
          : statusText(status, await whereaboutsOf(status, live)),
      );
    });

  program
    .command('log')
    .description("Print a run's events.")
    .argument('[run]', WHICH_RUN)
    .option('-f, --follow', 'Keep printing until the run finishes.')
    .option('--json', 'Print events as JSON Lines.')
    .addOption(
      new Option('--format <format>', 'How to print the log; mermaid draws a sequence diagram.')
        .choices(LOG_FORMATS)
        .conflicts('json'),
    )
    .option('--task <id>', 'Print only what concerns this task.')
    .addOption(
      new Option(
        '--trace <file>',
        'Print the first counterexample in a report of `verify --json`.',
      ).conflicts('follow'),
    )
    .action(printLog);

  program
    .command('inbox')
    .description("Print a member's unread mail as JSON Lines, and consume nothing.")
    .argument('<name>', 'A teammate, or "lead".')
    .option('--run <run>', WHICH_RUN)
    .action(async (name: string, { run }: { run?: string }) => {
      for (const letter of await (await openRun({ run })).inbox(name)) {
        print(jsonText(letter));
      }
    });
}
