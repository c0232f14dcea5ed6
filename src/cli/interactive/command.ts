import { Command } from 'commander';
import { type ConfigInput, openRun, UsageError } from '../../index.ts';
import { type RunFlags, withStartFlags } from '../flags.ts';
import type { Continuation, Launch } from './session.ts';

/** The way into the terminal. Nothing here loads it until it is needed. */

function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
}

async function open(launch: Launch): Promise<void> {
  await (await import('./terminal.ts')).openTerminal(launch);
}

/** A goal costs money, so it is a quoted phrase. A bare word is far more often a mistyped command. */
function goalOf(words: string[], program: Command): string | undefined {
  const [first] = words;
  if (first === undefined || (words.length === 1 && !/^[!-~]+$/.test(first))) return first;

  const names = program.commands.map((command) => command.name());
  if (names.includes(first)) throw new UsageError(`Put the flags after \`partitur ${first}\`.`);

  // A parser with no default command gives the usual error, with its suggestion.
  const strict = new Command()
    .exitOverride()
    .showHelpAfterError('For a goal, quote a sentence: partitur "Add a search page"');
  for (const name of names) strict.command(name);
  strict.parse(['--', first], { from: 'user' });
}

export function addInteractiveCommand(program: Command): void {
  withStartFlags(program.command('chat', { isDefault: true }))
    .description(
      'Talk to the Lead, answer requests and watch the team; `partitur [goal]` for short.',
    )
    .usage('[options] [goal]')
    .argument('[goal...]', 'What the team should do, in quotes.')
    .action(async (words: string[], { trust, includeUnsaved, ...config }: RunFlags) => {
      const goal = goalOf(words, program);
      if (!hasTerminal()) {
        throw new UsageError(
          '`partitur [GOAL]` needs a terminal. Without one, use `partitur run GOAL`; `partitur --help` lists the other commands.',
        );
      }

      await open({ goal, trust, includeUnsaved, config });
    });
}

/** Goes back to the terminal for a run that began there. False if this resume is not one. */
export async function resumeInTerminal(
  id: string | undefined,
  config: ConfigInput,
): Promise<boolean> {
  if (!hasTerminal()) return false;

  const run = await openRun({ run: id });
  if (!(await run.beganAttended()) || (await run.glance()).outcome) return false;

  await open({ resume: run.id, config });
  return true;
}

/** The same for `partitur continue`, which also takes a finished run. */
export async function continueInTerminal(
  request: Continuation,
  config: ConfigInput,
): Promise<boolean> {
  if (!hasTerminal()) return false;

  const run = await openRun({ run: request.run });
  if (!(await run.beganAttended())) return false;

  await open({ continue: { ...request, run: run.id }, config });
  return true;
}
