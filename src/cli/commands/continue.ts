import { text as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import {
  type ContinueOptions,
  continueRun,
  OwnerLostError,
  openRun,
  pullRequestFeedback,
  type RunEvent,
  type StoredRun,
  type Command as UserCommand,
} from '../../index.ts';
import {
  type RunFlags,
  WHICH_RUN,
  withJsonFlag,
  withProtocolFlag,
  withSettingFlags,
} from '../flags.ts';
import { continueInTerminal } from '../interactive/command.ts';
import { pausedAdvice } from '../output/advice.ts';
import { eventPrinter } from '../output/progress.ts';
import { print } from '../output/text.ts';
import { followWithPage, type PageFlags, withPageFlags } from './ui.ts';

type Flags = RunFlags & PageFlags & { run?: string; from?: string };

type Request = Extract<UserCommand, { command: 'sync' | 'undo' }>;

/** How each request can end, well and badly. */
const ENDS = {
  sync: ['caught_up', 'catch_up_failed'],
  undo: ['task_undone', 'undo_failed'],
} as const;

/** A catch-up that has become a task may yet succeed, and the run's outcome tells. */
function isRefusal(event: RunEvent): boolean {
  return event.type === 'undo_failed' || (event.type === 'catch_up_failed' && !event.task);
}

async function reopen(flags: Flags, request: Pick<ContinueOptions, 'text' | 'undo'>) {
  const { json, ui, inspect, run, from, ...config } = flags;
  let wasRefused = false;

  await followWithPage({ json, ui, inspect, onAsk: config.onAsk }, ({ onEvent, ...listeners }) =>
    continueRun({
      ...{ run, from, config, ...request, ...listeners },
      ending: 'automatic',
      onEvent(event) {
        wasRefused ||= isRefusal(event);
        onEvent(event);
      },
    }),
  );
  if (wasRefused && request.text === undefined) process.exitCode ||= 1;
}

/** Asks the run's owner, and waits to hear how it went. */
async function askLive(run: StoredRun, request: Request, json: boolean | undefined) {
  const { seq } = (await run.read()).world;
  const [success, failure] = ENDS[request.command];
  const following = new AbortController();
  await run.act(request);

  const isAnswer = ({ type, task }: RunEvent) =>
    (type === success || type === failure) && (request.command === 'sync' || task === request.task);
  const isEnd = (event: RunEvent) =>
    event.seq > seq && (isAnswer(event) || ['run_paused', 'run_finished'].includes(event.type));

  // An owner that is killed publishes nothing.
  const watch = setInterval(async () => (await run.owner()) ?? following.abort(), 1_000);
  let end: RunEvent | undefined;
  for await (const events of run.events(following.signal)) {
    end ??= events.find(isEnd);
    if (end) following.abort();
  }
  clearInterval(watch);

  if (!end) throw new OwnerLostError();

  eventPrinter(json)(end);
  process.exitCode = isAnswer(end) ? Number(isRefusal(end)) : 3;
}

async function ask(request: Request, flags: Flags): Promise<void> {
  const run = await openRun({ run: flags.run, protocol: flags.protocol });
  const { outcome, pause } = await run.glance();
  if (outcome) return reopen(flags, request.command === 'undo' ? { undo: request.task } : {});
  if (!pause && (await run.owner())) return askLive(run, request, flags.json);

  await run.act(request);
  (flags.json ? console.error : print)(`Noted. ${pausedAdvice(flags.run && run.id)}`);
}

/** Commands that take a run further than its goal. */
export function addContinueCommands(program: Command): void {
  const command = (name: string, description: string) =>
    withJsonFlag(program.command(name)).description(description).option('--run <run>', WHICH_RUN);
  const withFrom = (one: Command) =>
    one.option('--from <rev>', 'Catch up with this, and not the branch that the run started from.');

  withPageFlags(
    withSettingFlags(
      withFrom(command('continue', 'Reopen a run: catch up with your branch, and ask for more.')),
    ),
  )
    .argument('[text]', 'What the Lead should do next; "-" reads it from standard input.')
    .option('--from-pr', "Also hand the Lead the pull request's comments and failed checks.")
    .action(async (argument: string | undefined, all: Flags & { fromPr?: boolean }) => {
      const { fromPr, ...flags } = all;
      const { json, ui, inspect: _, run, from, ...config } = flags;
      const own = argument === '-' ? await readAll(process.stdin) : argument;
      const text = fromPr
        ? [own, await pullRequestFeedback({ run })].filter(Boolean).join('\n\n')
        : own;

      if (!json && !ui && (await continueInTerminal({ run, text, from }, config))) return;
      await reopen(flags, { text });
    });

  withProtocolFlag(
    withFrom(command('sync', "Merge what your branch has gained into the run's.")),
  ).action((flags: Flags) => ask({ command: 'sync', from: flags.from }, flags));

  withProtocolFlag(command('undo', "Revert a completed task's commit, if the check allows that."))
    .argument('<task>', "The task's id.")
    .action((task: string, flags: Flags) => ask({ command: 'undo', task }, flags));
}
