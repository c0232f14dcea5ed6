import { exitCodeOf, jobReport, type Run, type RunEvent, type Status } from '../index.ts';
import { eventPrinter, heartbeat, repeatSpotter } from './output/progress.ts';
import { type Format, jobText, report } from './output/report.ts';
import { plain, print, ringBell } from './output/text.ts';
import { whereaboutsOf } from './output/whereabouts.ts';
import { exitCodeAfter, SIGNALS } from './signals.ts';

/** CI systems take a long silence for a hang. */
const HEARTBEAT_MS = 60_000;

/** A start can take long, as when it sets a lost worktree up again. Cutting it loses nothing. */
const START_PATIENCE_MS = 1_000;

export interface Output {
  json?: boolean;
  format?: Format;
}

export interface Listeners {
  onEvent(event: RunEvent): void;
  onWarning(warning: string): void;
}

/**
 * Shows a run until it ends, saves it on a signal, and sets the exit code. With a `format`, progress
 * goes to standard error, so that the report can be redirected.
 */
export async function follow(
  { json, format }: Output,
  begin: (listeners: Listeners) => Promise<Run>,
): Promise<Status> {
  const say = format && !json ? (line: string) => console.error(line) : print;
  const printEvent = eventPrinter(json, say);
  const isRepeat = repeatSpotter();
  const starting = begin({
    onEvent(event) {
      if (json || !isRepeat(event)) printEvent(event);
    },
    onWarning: (warning) => console.error(plain(warning)),
  });

  let signalCode: number | undefined;
  for (const signal of SIGNALS) {
    process.once(signal, () => {
      signalCode = exitCodeAfter(signal);
      const impatience = setTimeout(() => process.exit(signalCode), START_PATIENCE_MS);

      starting
        .finally(() => clearTimeout(impatience))
        .then((run) => run.leave())
        .catch(() => {});
    });
  }

  const run = await starting;
  run.on('attention', ringBell);
  const pulse = setInterval(() => json || say(heartbeat(run.status())), HEARTBEAT_MS);
  const status = await run.ended.finally(() => clearInterval(pulse));
  const job = await jobReport(run);

  if (!json) {
    say('');
    print(job ? jobText(job, format ?? 'markdown') : report(status, await whereaboutsOf(status)));
  }
  process.exitCode = signalCode ?? job?.data.exit_code ?? exitCodeOf(status);
  return status;
}
