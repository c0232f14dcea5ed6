import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addAcpCommand } from './commands/acp.ts';
import { addChartCommand } from './commands/chart.ts';
import { addContinueCommands } from './commands/continue.ts';
import { addControlCommands } from './commands/control.ts';
import { addDeliveryCommands } from './commands/deliver.ts';
import { addInspectCommands } from './commands/inspect.ts';
import { addJobCommands } from './commands/jobs.ts';
import { addProjectCommands } from './commands/project.ts';
import { addRunCommands } from './commands/run.ts';
import { addTraceCommand } from './commands/trace.ts';
import { addUiCommand } from './commands/ui.ts';
import { addVerifyCommand } from './commands/verify.ts';
import { addWorkerCommand } from './commands/worker.ts';
import { addInteractiveCommand } from './interactive/command.ts';

/** Every command, under its heading in `--help` and in the manual. */
const GROUPS = {
  'Starting and continuing': [addInteractiveCommand, addRunCommands, addContinueCommands],
  'Ready-made jobs': [addJobCommands],
  Watching: [addInspectCommands, addUiCommand, addTraceCommand],
  Steering: [addControlCommands],
  'Taking the result': [addDeliveryCommands],
  'This repository': [addProjectCommands],
  'Editors and clusters': [addAcpCommand, addWorkerCommand],
  'The protocol': [addChartCommand, addVerifyCommand],
};

export function createProgram(): Command {
  const program = new Command('partitur')
    .description(
      'Runs a team of coding agents on a git repository, and delivers one checked branch.',
    )
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride();

  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const add of adders) add(program);
  }
  return program.commandsGroup('Help:').helpCommand('help [command]', "Show a command's flags.");
}
