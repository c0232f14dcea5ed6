import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  type ConfigInput,
  loadProtocol,
  openRun,
  type Run,
  type Status,
  StoredRun,
  UsageError,
} from '../../index.ts';
import type { PageServer } from '../../web/index.ts';
import { WHICH_RUN, wholeNumber, withProtocolFlag } from '../flags.ts';
import { follow, type Output } from '../follow.ts';
import { plain, print } from '../output/text.ts';
import { type Attendance, PageOwner } from '../page-owner.ts';

export interface PageFlags {
  ui?: boolean;
  inspect?: boolean;
}

interface UiFlags {
  port?: number;
  inspect?: boolean;
  export?: string;
  trace?: string;
  protocol?: string;
}

const INSPECT = "Offer to feed Stately's inspector, a page hosted at stately.ai.";

/** The server is loaded only when it is asked for, so that a launch stays quick. */
const loadWeb = () => import('../../web/index.ts');

function portNumber(text: string): number {
  if (wholeNumber(text) > 65_535) throw new InvalidArgumentError('Give a port up to 65535.');
  return Number(text);
}

export function addUiCommand(program: Command): void {
  withProtocolFlag(program.command('ui'))
    .description('Serve a web page with live statecharts, for a live, dead or finished run.')
    .argument('[run]', WHICH_RUN)
    .option('--port <n>', 'The port on loopback. Default: as before, or any free one.', portNumber)
    .option('--inspect', INSPECT)
    .option('--trace <file>', 'Play the first counterexample in a report of `verify --json`.')
    .addOption(
      new Option('--export <file>', 'Write one self-contained HTML file instead.').conflicts([
        'port',
        'inspect',
      ]),
    )
    .action(async (id: string | undefined, { trace, export: file, ...flags }: UiFlags) => {
      if (id && trace) throw new UsageError('Name a run or give --trace, not both.');

      const { exportPage, readTrace, servePage } = await loadWeb();
      const subject = trace ? await readTrace(trace) : { run: await openRun({ run: id }) };
      const protocol =
        flags.protocol === undefined ? undefined : await loadProtocol(flags.protocol);
      const options = { ...flags, protocol };

      if (file !== undefined) {
        await exportPage(subject, file, options);
        print(plain(`Wrote ${file}. It holds the whole run, with its transcripts and diffs.`));
        return;
      }

      const owner = new PageOwner({ attended: true, protocol: flags.protocol });
      const takeover = 'run' in subject ? owner.takeoverOf(subject.run.id) : undefined;
      const page = await servePage(subject, { ...options, takeover });
      const interrupted = owner.untilInterrupted();

      print(page.url);
      console.error('Whoever has this URL can read and steer the run. Ctrl-C ends the page.');
      await interrupted;
      await page.close();
    });
}

export function withPageFlags(command: Command): Command {
  return command
    .option('--ui', 'Also serve the web page, and print its URL.')
    .addOption(new Option('--inspect', `${INSPECT} Implies --ui.`).implies({ ui: true }));
}

interface Following extends PageFlags, Output {
  onAsk?: ConfigInput['onAsk'];
  /** The run's model ends with it, so the page cannot set it going again. */
  isScripted?: boolean;
}

/** Follows a run, and with `--ui` serves its page meanwhile. */
export async function followWithPage(
  { ui, inspect, onAsk, isScripted, ...output }: Following,
  begin: (options: Attendance) => Promise<Run>,
): Promise<Status> {
  if (!ui) return follow(output, begin);

  const { servePage } = await loadWeb();
  const say = output.json || output.format ? console.error : print;
  const owner = new PageOwner({ ...output, attended: !isScripted && onAsk !== 'deny' });
  let page: PageServer | undefined;

  try {
    const status = await owner.follow(async (options) => {
      const run = await begin(options);
      const takeover = isScripted ? undefined : owner.takeoverOf(run.id);
      page = await servePage({ run: new StoredRun(run.location) }, { inspect, takeover });
      say(`The page is at ${page.url}`);
      return run;
    });

    // A person may still be looking. A script must not be kept waiting.
    if (process.stdin.isTTY && process.stdout.isTTY && status.pause?.reason !== 'interrupted') {
      say(`\nThe page stays at ${page?.url} until you press Ctrl-C.`);
      await owner.untilInterrupted();
    }
    return status;
  } finally {
    await page?.close();
  }
}
