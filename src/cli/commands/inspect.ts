import { type Command, Option } from 'commander';
import { openRun } from '../../index.ts';
import { LOG_FORMATS, printLog } from '../log.ts';
import { statusText } from '../output/report.ts';
import { print } from '../output/text.ts';
import { whereaboutsOf } from '../output/whereabouts.ts';

/** Commands that only read. They work on a live, a dead and a finished run. */
export function addInspectCommands(program: Command): void {
  program
    .command('status')
    .description('show the team, the board, open requests and spend')
    .argument('[run]', 'by default, the latest')
    .option('--json', 'print one JSON object')
    .action(async (id: string | undefined, { json }: { json?: boolean }) => {
      const run = await openRun({ run: id });
      const [status, owner] = await Promise.all([run.status(), run.owner()]);

      const live = owner !== undefined;
      print(
        json
          ? JSON.stringify({ ...status, live })
          : statusText(status, await whereaboutsOf(status, live)),
      );
    });

  program
    .command('log')
    .description("print a run's events")
    .argument('[run]', 'by default, the latest')
    .option('-f, --follow', 'keep printing until the run finishes')
    .option('--json', 'print events as JSON Lines')
    .addOption(
      new Option('--format <format>', 'mermaid draws who told whom what')
        .choices(LOG_FORMATS)
        .conflicts('json'),
    )
    .option('--task <id>', 'only what concerns this task')
    .addOption(
      new Option(
        '--trace <file>',
        'the first counterexample in a report of `verify --json`',
      ).conflicts('follow'),
    )
    .action(printLog);

  program
    .command('inbox')
    .description("print a member's unread mail as JSON Lines, and consume nothing")
    .argument('<name>', 'a teammate, or "lead"')
    .option('--run <run>', 'by default, the latest')
    .action(async (name: string, { run }: { run?: string }) => {
      for (const letter of await (await openRun({ run })).inbox(name)) {
        print(JSON.stringify(letter));
      }
    });
}
