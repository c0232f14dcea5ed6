import type { Command } from 'commander';
import { openRun } from '../../index.ts';
import { printEvent } from '../follow.ts';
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
    .action(async (id: string | undefined, flags: { follow?: boolean; json?: boolean }) => {
      const run = await openRun({ run: id });
      const following = new AbortController();
      process.stdout.once('error', () => following.abort());

      // A run that was continued has finished before, and only its next end counts.
      const since = flags.follow ? await run.lastOpenRecord() : null;

      for await (const events of run.events(since === null ? undefined : following.signal)) {
        for (const event of events) printEvent(event, flags.json);
        if (events.some(({ type, seq }) => type === 'run_finished' && seq > (since ?? 0)))
          following.abort();
      }
    });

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
