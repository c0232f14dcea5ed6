import type { Command } from 'commander';
import { openRun, type Command as UserCommand } from '../../index.ts';
import { WHICH_RUN, withProtocolFlag } from '../flags.ts';
import { pausedAdvice } from '../output/advice.ts';
import { plain, print } from '../output/text.ts';

const WHICH_REQUEST = "The request's id, which `partitur status` shows.";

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
  const next = isOver || (await run.owner()) ? '' : ` ${pausedAdvice(id && run.id)}`;
  print(plain(confirmation + next));
}

/** Commands that act as the user, on a live or a paused run. */
export function addControlCommands(program: Command): void {
  const command = (name: string, description: string) =>
    withProtocolFlag(program.command(name))
      .description(description)
      .option('--run <run>', WHICH_RUN);

  command('send', 'Write to a teammate or to the Lead.')
    .argument('<name>', 'A teammate, or "lead".')
    .argument('<text>', 'The message.')
    .option('--interrupt', 'Cut its running call or command short, so that it reads this next.')
    .action((to: string, text: string, flags: Flags) =>
      act(flags, { command: 'send', to, text, interrupt: flags.interrupt }, `Sent to ${to}.`),
    );

  command('approve', 'Grant a team proposal, a plan or a permission request.')
    .argument('<id>', WHICH_REQUEST)
    .argument('[note]', 'Words for the member who asked.')
    .option('--always', "Also allow the request's suggested rule for the rest of the run.")
    .action((id: string, feedback: string | undefined, flags: Flags) =>
      act(flags, { command: 'approve', id, feedback, always: flags.always }, `Approved ${id}.`),
    );

  command('deny', 'Refuse a team proposal, a plan or a permission request.')
    .argument('<id>', WHICH_REQUEST)
    .argument('[reason]', 'Words for the member who asked.')
    .action((id: string, feedback: string | undefined, flags: Flags) =>
      act(flags, { command: 'deny', id, feedback }, `Denied ${id}.`),
    );

  command('stop', 'Stop one teammate or the whole team, and save their work.')
    .argument('[name]', 'A teammate. Without a name, the whole team stops and the run finishes.')
    .action((name: string | undefined, flags: Flags) =>
      act(flags, { command: 'stop', name }, `Told ${name ?? 'the team'} to stop.`),
    );
}
