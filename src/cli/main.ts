#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { BlockedError, UsageError } from '../index.ts';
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
import { plain } from './output/text.ts';

const program = new Command('partitur')
  .description('Runs a team of coding agents on a git repository, and delivers one checked branch.')
  .version(manifest.version)
  .enablePositionalOptions()
  .exitOverride();

addInteractiveCommand(program);
addRunCommands(program);
addContinueCommands(program);
addJobCommands(program);
addInspectCommands(program);
addControlCommands(program);
addDeliveryCommands(program);
addProjectCommands(program);
addUiCommand(program);
addTraceCommand(program);
addAcpCommand(program);
addChartCommand(program);
addVerifyCommand(program);
addWorkerCommand(program);

// A reader that leaves early, as `head` does, must not end a run with a stack trace.
process.stdout.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else if (error instanceof UsageError || error instanceof BlockedError) {
    console.error(plain(error.message));
    process.exitCode = error instanceof UsageError ? 2 : 3;
  } else {
    throw error;
  }
}
