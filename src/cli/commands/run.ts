import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { resumeRun, standBy, startDemo, startRun } from '../../index.ts';
import { type RunFlags, withJsonFlag, withSettingFlags, withStartFlags } from '../flags.ts';
import { follow } from '../follow.ts';
import { resumeInTerminal } from '../interactive/command.ts';
import { print } from '../output/text.ts';

const DEMO_PACE_MS = 350;

export function addRunCommands(program: Command): void {
  withJsonFlag(withStartFlags(program.command('run')))
    .description('run a team to the end, with no prompts')
    .argument('<goal>', 'what the team should do; "-" reads it from standard input')
    .action(async (argument: string, { json, trust, includeUnsaved, ...config }: RunFlags) => {
      const goal = argument === '-' ? await text(process.stdin) : argument;
      await follow({ json }, (listeners) =>
        startRun({ goal, config, trust, includeUnsaved, ...listeners }),
      );
    });

  withJsonFlag(withSettingFlags(program.command('resume')))
    .description('go on after a crash, a signal or a pause')
    .argument('[run]', 'by default, the latest')
    .option('--standby', "wait until the run's owner dies, then take over")
    .action(async (run: string | undefined, { json, standby, ...config }: RunFlags) => {
      const onWaiting = (id: string) => console.error(`Standing by to take over ${id}.`);
      const which = standby ? await standBy({ run, onWaiting }) : { run };
      if (!json && !standby && (await resumeInTerminal(run, config))) return;

      await follow({ json }, (listeners) =>
        resumeRun({ ...which, config, ending: 'automatic', ...listeners }),
      );
    });

  withJsonFlag(program.command('demo'))
    .description('a whole run on a sample repository, with a scripted model and no key')
    .action(async ({ json }: RunFlags) => {
      const say = json ? console.error : print;
      say('The model in this demo is scripted. Everything else is the real runtime.\n');

      let root = '';
      await follow({ json }, async (listeners) => {
        const run = await startDemo({
          paceMs: process.stdout.isTTY ? DEMO_PACE_MS : 0,
          ...listeners,
        });
        root = run.location.repository.root;
        return run;
      });
      say(`\nRun those in the sample repository: cd ${root}`);
    });
}
