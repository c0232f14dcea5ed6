import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import {
  type LocateOptions,
  openRun,
  reportFormatOf,
  resumeRun,
  standBy,
  startDemo,
  startRun,
} from '../../index.ts';
import {
  type RunFlags,
  WHICH_RUN,
  withJsonFlag,
  withSettingFlags,
  withStartFlags,
} from '../flags.ts';
import { resumeInTerminal } from '../interactive/command.ts';
import { print } from '../output/text.ts';
import { followWithPage, type PageFlags, withPageFlags } from './ui.ts';

/** How long a scripted reply takes. A page needs time to be opened. */
const DEMO_PACE_MS = { terminal: 350, page: 1_500 };

type Flags = RunFlags & PageFlags & { standby?: boolean };

export function addRunCommands(program: Command): void {
  withPageFlags(withJsonFlag(withStartFlags(program.command('run'))))
    .description('Run a team to the end, with no prompts.')
    .argument('<goal>', 'What the team should do; "-" reads it from standard input.')
    .option('--from <rev>', 'Start from this branch, tag or commit. Default: HEAD.')
    .action(async (argument: string, flags: Flags & { from?: string }) => {
      const { json, ui, inspect, trust, includeUnsaved, from: base, ...config } = flags;
      const goal = argument === '-' ? await text(process.stdin) : argument;
      await followWithPage({ json, ui, inspect, onAsk: config.onAsk }, (listeners) =>
        startRun({ goal, base, config, trust, includeUnsaved, ...listeners }),
      );
    });

  withPageFlags(withJsonFlag(withSettingFlags(program.command('resume'))))
    .description('Go on with a run after a crash, a signal or a pause.')
    .argument('[run]', WHICH_RUN)
    .option('--standby', "Wait until the run's owner dies, then take over.")
    .action(async (run: string | undefined, { json, ui, inspect, standby, ...config }: Flags) => {
      if (!json && !ui && !standby && (await resumeInTerminal(run, config))) return;

      const onWaiting = (id: string) => console.error(`Standing by to take over ${id}.`);
      const resume = async (which: LocateOptions) => {
        const format = await reportFormatOf(await openRun({ run: which.run }));
        return followWithPage({ json, ui, inspect, format, onAsk: config.onAsk }, (listeners) =>
          resumeRun({ ...which, config, ending: 'automatic', ...listeners }),
        );
      };
      await (standby ? standBy({ run, config, onWaiting }, resume) : resume({ run }));
    });

  withPageFlags(withJsonFlag(program.command('demo')))
    .description('Show a whole run on a sample repository, with a scripted model and no key.')
    .action(async ({ json, ui, inspect }: Flags) => {
      const say = json ? console.error : print;
      say('The model in this demo is scripted. Everything else is the real runtime.\n');

      const pace = process.stdout.isTTY ? DEMO_PACE_MS.terminal : 0;
      let root = '';
      await followWithPage({ json, ui, inspect, isScripted: true }, async (listeners) => {
        const run = await startDemo({
          paceMs: ui ? DEMO_PACE_MS.page : pace,
          ...listeners,
        });
        root = run.location.repository.root;
        return run;
      });
      say(`\nRun those in the sample repository: cd ${root}`);

      // As under `npm run demo`, where no `partitur` is on the PATH.
      const script = process.argv[1];
      if (script?.endsWith('.js')) say(`Until it is installed, \`partitur\` is: node ${script}`);
    });
}
