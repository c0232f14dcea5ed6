import type { Command } from 'commander';
import { openRun, type Command as UserCommand } from '../../index.ts';
import { withProtocolFlag } from '../flags.ts';
import { plain, print } from '../output/text.ts';

interface Flags {
  run?: string;
  protocol?: string;
  interrupt?: boolean;
  always?: boolean;
}

async function act(
  { run: id, protocol }: Flags,
  command: UserCommand,
  confirmation: string,
): Promise<void> {
  const run = await openRun({ run: id, protocol });
  await run.act(command);

  const isOver = command.command === 'stop' && command.name === undefined;
  const next =
    isOver || (await run.owner()) ? '' : ' The run is stopped: go on with `partitur resume`.';
  print(plain(confirmation + next));
}

/** Commands that act as the user, on a live or a stopped run. */
export function addControlCommands(program: Command): void {
  const command = (name: string, description: string) =>
    withProtocolFlag(program.command(name))
      .description(description)
      .option('--run <run>', 'by default, the latest');

  command('send', 'write to a teammate, or to "lead"')
    .arguments('<name> <text>')
    .option('--interrupt', 'cut its running call or command short, so that it reads this next')
    .action((to: string, text: string, flags: Flags) =>
      act(flags, { command: 'send', to, text, interrupt: flags.interrupt }, `Sent to ${to}.`),
    );

  command('approve', 'grant a team proposal, a plan or a permission request')
    .arguments('<id> [feedback]')
    .option('--always', "also allow the request's suggested rule for the rest of the run")
    .action((id: string, feedback: string | undefined, flags: Flags) =>
      act(flags, { command: 'approve', id, feedback, always: flags.always }, `Approved ${id}.`),
    );

  command('deny', 'refuse a team proposal, a plan or a permission request')
    .arguments('<id> [reason]')
    .action((id: string, feedback: string | undefined, flags: Flags) =>
      act(flags, { command: 'deny', id, feedback }, `Denied ${id}.`),
    );

  command('stop', 'stop one teammate, or the whole team, which finishes the run; work is saved')
    .arguments('[name]')
    .action((name: string | undefined, flags: Flags) =>
      act(flags, { command: 'stop', name }, `Told ${name ?? 'the team'} to stop.`),
    );
}
